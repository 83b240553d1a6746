"""The values that travel between nodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._images import pixels_of

if TYPE_CHECKING:
    from ._core import RawValue


class Value(dict[str, NDArray[Any]]):
    """Named arrays with a type, such as "fovea.features/1". Those from Fovea are read-only."""

    def __init__(self, type: str, arrays: Mapping[str, Any]) -> None:
        super().__init__({name: np.asarray(array) for name, array in arrays.items()})
        self.type = full_type(type)

    @property
    def array(self) -> NDArray[Any]:
        """The main one: pixels, rows, descriptors, corners and so on."""
        return next(iter(self.values()))


def full_type(name: str) -> str:
    return name if "/" in name else f"fovea.{name}/1"


def frame_of(pixels: NDArray[Any], source: Value | None) -> NDArray[Any]:
    """The image covers what its source covers."""
    size = np.array(pixels.shape[1::-1], float)
    if source is None or "frame" not in source:
        return np.array([*size, 1, 0, 0, 0, 1, 0])
    affine = source["frame"][2:].reshape(2, 3) * [*(source["frame"][:2] / size), 1]
    return np.concatenate([size, affine.ravel()])


def raw_value(given: Any, type: str, source: Value | None = None) -> RawValue:
    """An array stands for an image, vectors or scores, which then lie where `source` does."""
    if isinstance(given, Mapping):
        arrays = {name: np.require(array, requirements=["C", "A"]) for name, array in given.items()}
        return given.type if isinstance(given, Value) else type, arrays
    if type == full_type("image"):
        pixels = pixels_of(given)
        return type, {"pixels": pixels, "frame": frame_of(pixels, source)}
    if type not in (full_type("vectors"), full_type("scores")):
        raise TypeError(f"a {type} is a fovea.Value or a dictionary of arrays")
    rows = np.require(np.atleast_2d(given), np.float32, ["C", "A"])
    if rows.ndim != 2:
        raise ValueError(f"a {type} has one or two axes, not the shape {rows.shape}")
    if source is not None and "corners" in source and len(source["corners"]) == len(rows):
        return type, {"rows": rows, "corners": source["corners"], "frame": source["frame"]}
    return type, {"rows": rows}


def copy_raw_value(value: RawValue) -> RawValue:
    """Returns a value that shares no memory with `value`, whose owner may then modify it."""
    type_name, arrays = value
    return type_name, {name: np.array(array) for name, array in arrays.items()}
