"""What users of other libraries would write in place of Fovea's nodes."""

from functools import cache
from typing import Any

import cv2
import numpy as np


def grey(image: Any) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def equalised(image: Any) -> Any:
    colours = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    cv2.insertChannel(cv2.equalizeHist(cv2.extractChannel(colours, 0)), colours, 0)
    return cv2.cvtColor(colours, cv2.COLOR_YCrCb2BGR)


def middle(image: Any) -> Any:
    height, width = image.shape[:2]
    return image[height // 4 : 3 * height // 4, width // 4 : 3 * width // 4].copy()


def pyramid(image: Any) -> list[Any]:
    levels = [image]
    while min(size := np.rint(np.multiply(image.shape[1::-1], 2 ** (-len(levels) / 8)))) >= 16:
        levels.append(cv2.resize(levels[max(0, len(levels) - 8)], size.astype(int).tolist()))
    return levels


def cell_means(levels: list[Any]) -> list[Any]:
    return [
        cv2.resize(
            np.multiply(
                level[: level.shape[0] // 8 * 8, : level.shape[1] // 8 * 8], 1 / 255, dtype="f"
            ),
            (level.shape[1] // 8, level.shape[0] // 8),
            interpolation=cv2.INTER_AREA,
        )
        for level in levels
    ]


def hog(image: Any) -> Any:
    return cv2.HOGDescriptor(image.shape[1::-1], (16, 16), (8, 8), (8, 8), 9).compute(image)


def binary_patterns(image: Any) -> Any:
    from skimage.feature import local_binary_pattern

    return [local_binary_pattern(grey(image), 8, radius, "nri_uniform") for radius in (1, 2)]


def segments(image: Any) -> Any:
    from skimage.segmentation import felzenszwalb

    return felzenszwalb(image, 100, min_size=200)


def edge_points(image: Any) -> Any:
    smooth = cv2.GaussianBlur(grey(image), (5, 5), 1)
    return cv2.findNonZero(cv2.Canny(smooth, 30.6, 61.2, L2gradient=True))


@cache
def face_cascade() -> Any:
    return cv2.CascadeClassifier("/usr/share/opencv4/haarcascades/haarcascade_frontalface_alt2.xml")


def people(image: Any) -> Any:
    detector = cv2.HOGDescriptor()
    detector.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return image.shape[0] >= 128 and detector.detectMultiScale(
        image, -0.3, (8, 8), (16, 16), 1.08, 0
    )


def template_peaks(image: Any) -> Any:
    floats = np.multiply(grey(image), 1 / 255, dtype="f")
    scores = cv2.matchTemplate(floats, floats[:32, :32], cv2.TM_CCOEFF_NORMED)
    return np.nonzero((scores >= cv2.dilate(scores, None)) & (scores >= 0.2))


def roots(rows: Any) -> Any:
    floats = rows.astype("f")
    floats /= floats.sum(axis=1, keepdims=True) + 1e-30
    return np.sqrt(floats, out=floats)


def spatial_pyramid(words: Any) -> Any:
    places = words["places"][:, :2] / words["frame"][:2].astype("f")
    size = int(words["vocabulary"])
    levels = []
    for side in (2, 4):
        cells = (places * side).astype(np.int32)
        bins = (cells[:, 1] * side + cells[:, 0]) * size + words["ids"]
        levels.append(np.bincount(bins, minlength=side * side * size))
    return np.concatenate(levels) / max(1, 2 * len(places))


def instances(objects: list[Any], scene: Any) -> None:
    for each in objects * (len(scene.array) >= 10):
        pairs = cv2.BFMatcher().knnMatch(scene.array.astype("f"), each.array.astype("f"), 2)
        good = [a for a, b in pairs if a.distance < 0.8 * b.distance]
        if len(good) >= 10:
            source = each["places"][[match.trainIdx for match in good], :2]
            target = scene["places"][[match.queryIdx for match in good], :2]
            cv2.findHomography(source, target, cv2.USAC_DEFAULT, 2, None, 10_000, 0.999)


def rectangles(boxes: Any) -> tuple[Any, Any]:
    corners = boxes["corners"]
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).astype(np.int32), boxes[
        "scores"
    ]
