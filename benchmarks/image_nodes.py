"""The nodes that work on one image at a time, beside their peers."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import faiss
import image_peers as peers
import numpy as np
from cpp_kernels import Row
from image_peers import grey
from workloads import (
    LARGE,
    fovea,
    photo_sets,
    photos,
    warm_peer_seconds,
    warm_seconds,
    write_graph,
)

ROUNDS = 12
"""More than there are items in flight, so that memory is being reused as it is for the peer."""


@dataclass
class Case:
    """The peer gets the outputs of `sources`, or what `prepare`, untimed, makes of them."""

    node: str
    sources: str
    peer: Callable[..., Any] | None = None
    library: str = "OpenCV"
    wraps: bool = False
    settings: str = ""
    prepare: Callable[..., tuple[Any, ...]] | None = None

    def ports(self) -> dict[str, str]:
        return dict(each.split(": ") for each in self.sources.split(", "))


def wrapper(node: str, sources: str, peer: Callable[..., Any], settings: str = "") -> Case:
    return Case(node, sources, peer, wraps=True, settings=settings)


def described(tool: Any) -> dict[str, Any]:
    return {
        "peer": lambda image, points: tool.compute(grey(image), points),
        "prepare": lambda image, _: (image, tool.detect(grey(image))),
        "wraps": True,
    }


def cases(fitted: dict[str, Any]) -> dict[str, Case]:
    """`fitted` is filled before a peer runs. Nodes that follow `mp` get at most a megapixel."""
    whole, bounded = "image: data", "image: mp"
    at_corners = "image: mp, keypoints: corners"
    return {
        "mp": Case("image.resize", whole, settings="max_pixels: 1000000"),
        "tiny": wrapper(
            "image.resize",
            whole,
            lambda x: cv2.resize(x, (50, 40), interpolation=cv2.INTER_AREA),
            "width: 50, height: 40",
        ),
        "blur": wrapper("image.blur", whole, lambda x: cv2.GaussianBlur(x, (0, 0), 1)),
        "grey": wrapper("image.convert", whole, grey),
        "even": wrapper("image.equalise", whole, peers.equalised),
        "crop": wrapper("image.crop", whole, peers.middle, "width: 0.5, height: 0.5"),
        "levels": wrapper("image.pyramid", bounded, peers.pyramid),
        "corners": wrapper(
            "detector.harris",
            bounded,
            lambda x: cv2.goodFeaturesToTrack(grey(x), 2000, 0.01, 3, useHarrisDetector=True),
        ),
        "fast": wrapper(
            "detector.fast", whole, lambda x: cv2.FastFeatureDetector_create(20).detect(grey(x))
        ),
        "orbs": wrapper("detector.orb", bounded, lambda x: cv2.ORB_create(2000).detect(grey(x))),
        "blobs": wrapper("detector.dog", bounded, lambda x: cv2.SIFT_create().detect(grey(x))),
        "edges": wrapper("detector.edges", bounded, peers.edge_points),
        "faces": wrapper(
            "objects.faces",
            bounded,
            lambda x: peers.face_cascade().detectMultiScale(grey(x), 1.1, 1, 0, (24, 24)),
        ),
        "people": wrapper("objects.people", bounded, peers.people),
        "peaks": wrapper("objects.template", "image: mp, truth: data.boxes", peers.template_peaks),
        "sift": Case(
            "descriptor.sift", "image: mp, keypoints: blobs", **described(cv2.SIFT_create(2000))
        ),
        "orb": Case(
            "descriptor.orb", "image: mp, keypoints: orbs", **described(cv2.ORB_create(2000))
        ),
        "means": Case(
            "descriptor.colour_cells",
            "levels: levels",
            peers.cell_means,
            wraps=True,
            prepare=lambda maps: (list(maps.values())[::2],),
        ),
        "hog": Case("descriptor.hog", whole, peers.hog),
        "pixels": Case(
            "descriptor.pixels", whole, lambda x: np.multiply(grey(x), 1 / 255, dtype="f")
        ),
        "colours": Case(
            "descriptor.colour_histogram",
            whole,
            lambda x: cv2.calcHist([x], [0, 1, 2], None, [8] * 3, [0, 256] * 3),
        ),
        "lbp": Case(
            "descriptor.lbp",
            bounded,
            peers.binary_patterns,
            "scikit-image",
        ),
        "segments": Case(
            "descriptor.segments",
            bounded,
            peers.segments,
            "scikit-image",
        ),
        "patches": Case("descriptor.patches", at_corners),
        "colour": Case("descriptor.colour", at_corners),
        "dense": Case("descriptor.dense_sift", bounded, settings="step: 6"),
        "root": Case("descriptor.root", "features: dense", lambda x: peers.roots(x.array), "NumPy"),
        "short": Case(
            "descriptor.pca",
            "features: root",
            lambda x: x.array @ fitted["axes"] - fitted["axes"][0],
            "NumPy",
        ),
        "placed": Case(
            "descriptor.with_place",
            "features: short",
            lambda x: np.hstack([x.array, x["places"][:, :2] / 64 - 0.5]),
            "NumPy",
        ),
        "channels": Case(
            "codebook.channels",
            "features: short",
            lambda x: x["places"][np.nonzero(x.array > 0.2)[0]],
            "NumPy",
            settings="threshold: 0.2",
        ),
        "words": Case(
            "codebook.kmeans",
            "features: dense",
            lambda x: fitted["flat"].search(x.array.astype("f"), 1),
            "faiss",
        ),
        "tree": Case(
            "codebook.tree",
            "features: dense",
            lambda x: fitted["inverted"].search(x.array.astype("f"), 1),
            "faiss",
            settings="size: 4096",
        ),
        **{
            name: Case(f"codebook.{name}", "features: dense", settings="samples: 1000")
            for name in ["agglomerative", "mean_shift", "spectral"]
        },
        "counts": Case(
            "encoder.histogram",
            "words: words",
            lambda x: np.bincount(x.array, minlength=600) / len(x.array),
            "NumPy",
        ),
        "pyramid": Case("encoder.spatial_pyramid", "words: words", peers.spatial_pyramid, "NumPy"),
        "found": Case(
            "match.instances",
            "features: sift, labels: data.labels",
            lambda x: peers.instances(fitted["objects"], x),
        ),
        "greedy": Case(
            "nms.greedy",
            "boxes: peaks",
            lambda *x: cv2.dnn.NMSBoxes(*x, 0, 0.3),
            prepare=peers.rectangles,
            settings="max_boxes: 5000",
        ),
        "soft": Case(
            "nms.soft",
            "boxes: peaks",
            lambda *x: cv2.dnn.softNMSBoxes(*x, 0, 0.3, 300, 0.5),
            prepare=peers.rectangles,
        ),
    }


def fitted_peers(model: Any, file: Path, training: list[Any]) -> dict[str, Any]:
    with zipfile.ZipFile(file) as archive:
        axes, centres = (
            np.load(io.BytesIO(archive.read(f"states/{name}.npy"))).astype("f")
            for name in ["short/axes", "words/centres"]
        )
    flat = faiss.IndexFlatL2(128)
    flat.add(centres)
    leaves = next(iter(model.outputs(training[:1], "tree.assigned")))["centres"]
    inverted = faiss.index_factory(128, "IVF64,Flat")
    inverted.train(leaves)
    inverted.add(leaves)
    objects = list(model.outputs(training, "sift"))
    return {"axes": axes.T.copy(), "flat": flat, "inverted": inverted, "objects": objects}


def as_argument(value: Any) -> Any:
    return value.array if value.type == "fovea.image/1" else value


def fit(table: dict[str, Case], last: list[str], training: list[Any], file: Path) -> Any:
    """Of those nodes, and of no others than they need."""
    names = list(last)
    for name in names:
        names += [each for each in table[name].ports().values() if each in table]
    nodes = {
        name: f"{table[name].node}, in: {{{table[name].sources}}}, with: {{{table[name].settings}}}"
        for name in names
    }
    graph = fovea.Graph(write_graph(file.with_suffix(".yaml"), nodes, last), cache=False)
    model = graph.fit(training, boxes=[[(200, 150, 232, 182, "a")]] * len(training))
    model.save(file)
    return model


def measure(
    data: Path, scratch: Path, times: dict[str, dict[str, float]], only_wrappers: bool = False
) -> list[Row]:
    fitted: dict[str, Any] = {}
    table, training, file = cases(fitted), photos(data)[-6:], scratch / "images.fovea"
    fitted |= fitted_peers(
        fit(table, ["short", "words", "tree", "sift"], training, file), file, training
    )
    rows: list[Row] = []
    for name, case in table.items():
        if only_wrappers and not case.wraps:
            continue
        model = fit(table, [name], training, file)
        sources = [each for each in case.ports().values() if "." not in each]
        for size, files in photo_sets(data, scratch).items():
            ours = warm_seconds(scratch, file, files, ROUNDS)
            times.setdefault(case.node, {})[size] = ours[name]
            if name == "grey":
                theirs = warm_peer_seconds(cv2.imread, [(str(each),) for each in files], ROUNDS)
                rows.append((f"`dataset`, {size}", ours["data"], "OpenCV", theirs, "wraps"))
            if not case.peer:
                continue
            outputs = [map(as_argument, model.outputs(files, source)) for source in sources]
            inputs = [
                case.prepare(*each) if case.prepare else each for each in zip(*outputs, strict=True)
            ]
            shown = "1 MP" if size == LARGE and sources != ["data"] else size
            theirs = warm_peer_seconds(case.peer, inputs, ROUNDS)
            rows.append(
                (f"`{case.node}`, {shown}", ours[name], case.library, theirs, "wraps" * case.wraps)
            )
    return rows
