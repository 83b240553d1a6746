"""From what users have to the items that the engine takes."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

if TYPE_CHECKING:
    from PIL.Image import Image as PillowImage

    from ._core import RawData, RawItem

Path: TypeAlias = "str | os.PathLike[str]"
Image: TypeAlias = "Path | NDArray[Any] | PillowImage"
Images: TypeAlias = "Path | NDArray[Any] | Iterable[Image]"
Box: TypeAlias = "tuple[float, float, float, float, object]"

DEPTHS = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def composite_on_white(pixels: NDArray[Any]) -> NDArray[Any]:
    """Removes the last of 2 or 4 channels, which is straight alpha."""
    return np.asarray(_core.composite_on_white(np.ascontiguousarray(pixels)))


def from_pillow(image: PillowImage) -> NDArray[Any]:
    """Returns the EXIF-oriented gray or BGR pixels, composited on white."""
    from PIL.ImageOps import exif_transpose

    oriented = exif_transpose(image) or image
    transparent_value = oriented.info.get("transparency")
    if oriented.mode in ("L", "F", "I") or oriented.mode.startswith("I;16"):
        gray = np.asarray(oriented)
        if oriented.mode == "I":
            gray = gray.clip(0, 65535).astype(np.uint16)
        if transparent_value is None or oriented.mode == "F":
            return gray
        return np.where(gray == transparent_value, np.iinfo(gray.dtype).max, gray)
    if oriented.mode in ("LA", "La"):
        return composite_on_white(np.asarray(oriented.convert("LA")))
    has_alpha = oriented.mode in ("RGBA", "RGBa", "PA") or (
        oriented.palette is not None and oriented.palette.mode == "RGBA"
    )
    if has_alpha or transparent_value is not None:
        return composite_on_white(np.asarray(oriented.convert("RGBA")))[..., ::-1]
    return np.asarray(oriented.convert("RGB"))[..., ::-1]


def pixels_of(image: object) -> NDArray[Any]:
    """Height x width x channels. It shares the memory of a contiguous array that already suits."""
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(image, pillow.Image):
        image = from_pillow(image)
    if not isinstance(image, np.ndarray):
        raise TypeError(
            f"an image is a path, a NumPy array or a Pillow image, not {type(image).__name__}"
        )
    dtype = image.dtype.newbyteorder("=")
    if dtype.kind == "f":
        dtype = np.dtype(np.float32)
    if dtype not in DEPTHS:
        raise TypeError(
            f"an image has elements of uint8, uint16 or float from 0 to 1, not {image.dtype}"
        )
    pixels = image[..., None] if image.ndim == 2 else image
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
        raise ValueError(
            f"an image is height x width, with 1, 3 or 4 channels last, not {image.shape}"
        )
    pixels = np.require(pixels, dtype, ["C", "A"])
    if dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("the image holds a value that is not finite")
    return composite_on_white(pixels) if pixels.shape[2] == 4 else pixels


def name_of(label: object) -> bytes:
    return os.fsencode(str(label))


def item_of(
    image: Any, name: bytes, labels: Sequence[bytes] = (), boxes: Iterable[Box] = ()
) -> RawItem:
    raw_boxes = [(x1, y1, x2, y2, name_of(label)) for x1, y1, x2, y2, label in boxes]
    if is_path(image):
        return None, os.fsencode(image), labels, raw_boxes
    pixels = pixels_of(image)
    # Floats from 0 to 255, or standardised ones, would silently be all white or black.
    if pixels.dtype.kind == "f" and (pixels.min() < -0.5 or pixels.max() > 1.5):
        raise ValueError(f"floats run from 0 to 1, not from {pixels.min():g} to {pixels.max():g}")
    return pixels, name, labels, raw_boxes


def labels_of(label: Any) -> list[bytes]:
    several = isinstance(label, list | tuple | set | frozenset | np.ndarray)
    return [name_of(each) for each in (label if several else [label])]


def images_in(images: Any) -> list[Any]:
    is_block = isinstance(images, np.ndarray) and images.dtype.kind not in "OU"
    # Height x width x 3 could also be grey images that are 3 pixels wide, but never is.
    if is_block and images.ndim != 4 and (images.ndim != 3 or images.shape[2] in (1, 3, 4)):
        raise ValueError(
            "several images have the shape (count, height, width) or (count, height, width, "
            f"channels), not {images.shape}. Put a single image in a list"
        )
    return list(images)


def data_of(
    images: Any, labels: Iterable[Any] | None = None, boxes: Iterable[Iterable[Box]] | None = None
) -> RawData:
    if is_path(images):
        if labels is not None or boxes is not None:
            raise ValueError(
                "a data set at a path has its own labels and boxes; to give them, list the images"
            )
        return os.fsencode(images)
    listed = images_in(images)
    classes = [[]] * len(listed) if labels is None else [labels_of(each) for each in labels]
    objects: list[Iterable[Box]] = [()] * len(listed) if boxes is None else list(boxes)
    for kind, given in [("labels", len(classes)), ("lists of boxes", len(objects))]:
        if given != len(listed):
            raise ValueError(f"there are {len(listed)} images and {given} {kind}")
    return [
        item_of(image, b"image %d" % i, classes[i], objects[i]) for i, image in enumerate(listed)
    ]
