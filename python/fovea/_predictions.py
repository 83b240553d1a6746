from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._core import RawPrediction


@dataclass(slots=True)
class Detection:
    """In the pixels of the upright image, where the first pixel covers 0 to 1."""

    label: str
    score: float
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2"""
    outline: list[tuple[float, float]]
    """The four corners of a flat object that was matched, or none."""


@dataclass(slots=True)
class Prediction:
    path: str
    """For an array, its place among the images."""
    label: str | None
    score: float | None
    is_class: bool
    """False if the label, such as "unknown", says that the image is of no class."""
    labels: list[str] | None
    """Where an image may have several: those that it has, best first."""
    boxes: list[Detection]
    scores: NDArray[np.float32] = field(repr=False, compare=False)
    """In the order of the model's classes."""
    frame: int | None = None
    """Its position in a video."""
    error: str | None = None
    """Why the image was skipped."""


def prediction_of(raw: RawPrediction, path: str, frame: int = -1, error: str = "") -> Prediction:
    label, score, is_class, scores, labels, raw_boxes = raw
    boxes = [
        Detection(
            name, certainty, (x1, y1, x2, y2), list(zip(points[::2], points[1::2], strict=True))
        )
        for x1, y1, x2, y2, name, certainty, points in raw_boxes
    ]
    return Prediction(
        path,
        label or None,
        score if label else None,
        is_class,
        labels,
        boxes,
        np.asarray(scores),
        None if frame < 0 else frame,
        error or None,
    )
