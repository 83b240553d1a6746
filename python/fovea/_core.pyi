from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

RawValue: TypeAlias = tuple[str, dict[str, Any]]
RawBox: TypeAlias = tuple[float, float, float, float, bytes]
RawItem: TypeAlias = tuple[Any, bytes, Sequence[bytes], Sequence[RawBox]]
RawData: TypeAlias = bytes | list[RawItem]
RawPrediction: TypeAlias = tuple[str, float, bool, Any, list[str] | None, list[Any]]

version: str

class Error(RuntimeError): ...
class UsageError(Error, ValueError): ...

class Options:
    def __init__(
        self,
        threads: int,
        memory: str,
        strict: bool,
        cache: bool,
        report: Callable[[bool, str], None],
        /,
    ) -> None: ...

class FunctionNode:
    def __init__(
        self,
        name: str,
        help: str,
        inputs: list[tuple[str, str]],
        outputs: list[tuple[str, str]],
        params: list[tuple[str, int, bool, list[float], list[str]]],
        function: Callable[[list[list[Any]], list[RawValue]], list[RawValue]],
        /,
    ) -> None: ...

class LoneNode:
    def call(self, inputs: list[tuple[str, RawValue]], /) -> list[RawValue]: ...

def composite_on_white(pixels: Any, /) -> Any: ...
def lone_node(
    name: str, folders: list[bytes], settings: dict[str, tuple[list[float], list[str]]], /
) -> tuple[LoneNode, str]: ...

class Engine:
    def __init__(
        self,
        name: bytes,
        needs_graph: bool,
        overrides: list[bytes],
        seed: int | None,
        folders: list[bytes],
        nodes: list[FunctionNode],
        options: Options,
        /,
    ) -> None: ...
    def classes(self) -> list[str]: ...
    def yaml(self) -> str: ...
    def cut_at(self, name: str, /) -> Engine: ...
    def save(self, file: bytes, /) -> None: ...
    def fit(self, data: RawData, per_class: int, /) -> tuple[Engine, str]: ...
    def evaluate(self, data: RawData, per_class: int, /) -> str: ...
    def predict(self, item: RawItem, /) -> RawPrediction: ...
    def predict_all(
        self, data: RawData, taps: list[str], /
    ) -> list[tuple[str, int, str, RawPrediction, list[RawValue]]]: ...
