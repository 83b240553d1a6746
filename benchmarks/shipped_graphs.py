"""Every shipped graph through the command line, Python and C++, and the nodes that it runs."""

import shutil
import zipfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import yaml
from cpp_kernels import Row
from measure import BUILD, FOVEA, duration, node_seconds, print_row, process, timed
from network_nodes import resnet_file
from workloads import (
    LARGE,
    SMALL,
    fovea,
    photo_sets,
    photos,
    warm_peer_seconds,
    warm_seconds,
    write_graph,
)

Times = dict[str, dict[str, float]]

# With their defaults, each of these would take many minutes on one thread.
SHORTENED = {
    "finetune": ["model.epochs=1"],
    "rcnn_crops": ["regions.max_boxes=40"],
    "rcnn_tuned": ["regions.max_boxes=40", "tuned.epochs=1"],
}


def two_classes(data: Path, folder: Path) -> Path:
    for name, source in [("good", "Faces"), ("bad", "Motorbikes")]:
        (folder / name).mkdir(parents=True)
        for file in sorted((data / "caltech101/train" / source).resolve().iterdir())[:10]:
            (folder / name / file.name).symlink_to(file)
    return folder


def saved_graph(model: Path) -> str:
    with zipfile.ZipFile(model) as archive:
        return archive.read("graph.yaml").decode()


def note(times: Times, graph: str, column: str, seconds: dict[str, float]) -> None:
    """Keeps a node's longest time in any graph. `graph` is YAML, without subgraphs."""
    nodes = yaml.safe_load(graph)["nodes"]
    for name, node in nodes.items():
        own = seconds.get(name, 0) + seconds.get(f"{name} (fit)", 0)
        if own > times.get(node["use"], {}).get(column, 0):
            times.setdefault(node["use"], {})[column] = own


def note_run(times: Times, graph: Path, files: list[Path], *options: object) -> None:
    """Nodes that draw and write work only when predicting."""
    scratch, model = graph.parent, graph.with_name("model.fovea")
    seconds, _ = node_seconds(
        scratch, "run", graph, *options, "-o", model, "--out", scratch / "out"
    )
    note(times, graph.read_text(), "fitting", seconds)
    seconds, _ = node_seconds(scratch, "predict", model, *files, "--out", scratch / graph.stem)
    note(
        times, graph.read_text(), SMALL, {name: each / len(files) for name, each in seconds.items()}
    )


def measure_graph(
    name: str, training: list[object], sets: dict[str, list[Path]], scratch: Path, times: Times
) -> None:
    model = scratch / "model.fovea"
    fitting, _ = node_seconds(
        scratch, "train", name, "--no-cache", "-o", model, "--data", *training
    )
    note(times, saved_graph(model), "fitting", fitting)
    loading, loaded = timed(lambda: fovea.load(model, threads=1))
    loading += timed(partial(loaded.predict, np.zeros((1, 1), np.uint8)))[0]
    cells = []
    for size, all_files in sets.items():
        files = all_files[: 4 if "rcnn" in name else 24]
        seconds = warm_seconds(scratch, model, files)
        note(times, saved_graph(model), size, seconds)
        python = warm_peer_seconds(loaded.predict, [(each,) for each in files])
        embedded = float(process(BUILD / "benchmarks/embedded", model, *files).output)
        cells += [sum(seconds.values()), python, embedded]
    print_row(
        f"`{name}`" + ", shortened" * (Path(name).name in SHORTENED),
        *map(duration, [sum(fitting.values()), loading, *cells]),
    )


def measure_the_rest(data: Path, scratch: Path, times: Times, classes: Path) -> None:
    """Evaluators, files that nodes write, videos, and nodes that no graph predicts with."""
    nodes = {
        "cut": "image.random_crop, in: data.image",
        "x": "descriptor.colour_histogram, in: cut",
        "both": "vector.concatenate, in: {vectors: [x, x]}",
        "model": "classifier.softmax, in: {vectors: both, labels: data.labels}, fit: {views: 2}",
        "groups": "cluster.groups, in: x, with: {size: 2}",
        "grid": "detector.grid, in: data.image",
        "patches": "descriptor.patches, in: {image: data.image, keypoints: grid}",
        "top": "image.top_patches, in: {image: data.image, features: patches}",
        "pictures": "image.write, in: data.image",
        "film": "video.write, in: {image: data.image, scores: model}",
        "pairs": "evaluator.verification, in: {vectors: x, truth: data.labels}",
        "purity": "evaluator.groups, in: {groups: groups, truth: data.labels}",
    } | {
        kind: f"evaluator.{kind}, in: {{scores: model, truth: data.labels}}"
        for kind in ["classification", "inspection", "labels", "retrieval"]
    }
    graph, model = write_graph(scratch / "rest.yaml", nodes, ["model"]), scratch / "model.fovea"
    files = photo_sets(data, scratch)[SMALL]
    note_run(times, graph, files, "--train", classes, "--test-fraction", 0.3)
    video = cv2.VideoWriter(
        str(scratch / "film.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 25, (64, 64)
    )
    for photo in photos(data):
        video.write(cv2.resize(photo, (64, 64)))
    video.release()
    whole = process(FOVEA, "predict", model, scratch / "film.mp4", "--threads", 1).seconds
    times["video.read"] = {SMALL: whole / len(photos(data))}

    inspection = Path(shutil.copy(BUILD / "share/fovea/graphs/classify/inspect.yaml", scratch))
    note_run(times, inspection, files, "--train", classes, "--test-fraction", 0.3)

    nodes = {"grid": "proposals.grid, in: data.image", "found": "objects.people, in: data.image"}
    for kind, source in [
        ("coco", "found"),
        ("voc", "found"),
        ("counts", "found"),
        ("proposals", "grid"),
    ]:
        nodes[kind] = f"evaluator.{kind}, in: {{boxes: {source}, truth: data.boxes}}"
    nodes["drawn"] = "boxes.draw, in: {image: data.image, boxes: found}"
    nodes["pictures"] = "image.write, in: drawn"
    truth = data / "uiuc_cars/test.json"
    graph = write_graph(scratch / "boxes.yaml", nodes, ["found"])
    note_run(times, graph, files, "--train", truth, "--test", truth)
    scoring = (
        "score",
        "--truth",
        truth,
        "--detections",
        scratch / "out/detections.json",
        "--metric",
        "coco",
    )
    times["dataset.scored"] = {"fitting": node_seconds(scratch, *scoring)[0]["data"]}


def measure(data: Path, scratch: Path, times: Times) -> list[Row]:
    """An image's time on one thread, less loading the model. C++ gets pixels; the others, files."""
    ways = [f"{size}, {way}" for size in [SMALL, LARGE] for way in ["command", "Python", "C++"]]
    print_row("Graph", "Training", "Loading", *ways)
    classes = two_classes(data, scratch / "classes")
    measure_the_rest(data, scratch, times, classes)
    boxes: list[object] = [data / "bccd/ImageSets/Main/train.txt", "--per-class", 3]
    for kind in ["classify", "detect", "match"]:
        for file in sorted(BUILD.glob(f"share/fovea/graphs/{kind}/*")):
            settings = SHORTENED.get(file.stem, [])
            if file.stem == "onnx":
                settings = [f"net.weights={resnet_file(scratch)}"]
            training = [
                *(boxes if kind == "detect" else [classes]),
                *(f"--set={each}" for each in settings),
            ]
            measure_graph(
                f"{kind}/{file.stem}", training, photo_sets(data, scratch), scratch, times
            )
    return []
