"""Nodes as functions, and functions as nodes."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _core
from ._images import Path
from ._values import Value, copy_raw_value, full_type, raw_value

if TYPE_CHECKING:
    from ._core import RawValue

Function = TypeVar("Function", bound=Callable[..., Any])

KINDS = [bool, int, float, str]
"""In the order of abi.h."""
PLAIN = [full_type(name) for name in ("image", "vectors", "scores")]
"""The types that a function gets as an array."""


def entries_of(setting: Any) -> list[Any]:
    return list(setting) if isinstance(setting, list | tuple | np.ndarray) else [setting]


def numbers_and_texts(setting: Any) -> tuple[list[float], list[str]]:
    entries = entries_of(setting)
    return [float(each) for each in entries if not isinstance(each, str)], [
        each for each in entries if isinstance(each, str)
    ]


class Node:
    """One transform, to call as a function: `Node("descriptor.hog", cell_size=4)(image).array`."""

    def __init__(self, name: str, /, plugin_paths: Iterable[Path] = (), **settings: Any) -> None:
        given = {key: numbers_and_texts(setting) for key, setting in settings.items()}
        self._node, declaration = _core.lone_node(
            name, [os.fsencode(path) for path in plugin_paths], given
        )
        self._types = {port["name"]: port["type"] for port in json.loads(declaration)["inputs"]}

    def outputs(self, *values: Any, **by_port: Any) -> list[Value]:
        """Inputs go by position or by port. A port that takes several takes a list of Value."""
        if len(values) > len(self._types) or by_port.keys() - self._types.keys():
            raise TypeError(f"the node's inputs are {', '.join(self._types)}")
        inputs = []
        for port, given in (dict(zip(self._types, values, strict=False)) | by_port).items():
            several = isinstance(given, list) and all(isinstance(each, Value) for each in given)
            inputs += [
                (port, raw_value(each, self._types[port]))
                for each in (given if several else [given])
            ]
        return [Value(*raw) for raw in self._node.call(inputs)]

    def __call__(self, *values: Any, **by_port: Any) -> Value:
        """The first output."""
        return self.outputs(*values, **by_port)[0]


class FunctionNode:
    def __init__(
        self,
        name: str,
        inputs: Mapping[str, str],
        outputs: Mapping[str, str],
        function: Callable[..., Any],
    ) -> None:
        self.name, self.function = name, function
        self.inputs = {port: full_type(type) for port, type in inputs.items()}
        self.outputs = {port: full_type(type) for port, type in outputs.items()}
        parameters = inspect.signature(function).parameters
        self.defaults = {key: each.default for key, each in parameters.items() if key not in inputs}
        for key, default in self.defaults.items():
            if not entries_of(default) or type(entries_of(default)[0]) not in KINDS:
                raise TypeError(
                    f"'{key}' of {name} is no input, so it needs a default: "
                    "a bool, int, float or str, or a list of them"
                )

    def __call__(self, settings: list[list[Any]], raw: list[RawValue]) -> list[RawValue]:
        values = [Value(*each) for each in raw]
        arguments: dict[str, Any] = {
            port: value.array if value.type in PLAIN else value
            for port, value in zip(self.inputs, values, strict=True)
        }
        for (key, default), given in zip(self.defaults.items(), settings, strict=True):
            entries = [type(entries_of(default)[0])(each) for each in given]
            arguments[key] = entries if isinstance(default, list | tuple) else entries[0]
        returned = self.function(**arguments)
        results = returned if len(self.outputs) > 1 else [returned]
        source = values[0] if values else None
        return [
            copy_raw_value(raw_value(result, type, source))
            for result, type in zip(results, self.outputs.values(), strict=True)
        ]

    def declared(self) -> _core.FunctionNode:
        params = [
            (
                key,
                KINDS.index(type(entries_of(default)[0])),
                isinstance(default, list | tuple),
                *numbers_and_texts(default),
            )
            for key, default in self.defaults.items()
        ]
        text = self.function.__doc__ or "A Python function."
        return _core.FunctionNode(
            self.name, text, list(self.inputs.items()), list(self.outputs.items()), params, self
        )


function_nodes: dict[str, FunctionNode] = {}


def node(
    name: str, *, inputs: Mapping[str, str], outputs: Mapping[str, str]
) -> Callable[[Function], Function]:
    """Lets graphs that are loaded from now on use the function as the node `name`.

    `inputs` and `outputs` give each port's type. Other arguments are the node's parameters.
    """

    def register(function: Function) -> Function:
        added = FunctionNode(name, inputs, outputs, function)
        added.declared()
        function_nodes[name] = added
        return function

    return register
