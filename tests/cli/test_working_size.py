"""`data.reduce_to` follows the size that the graph works at."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import SOURCE, fovea, needs, results, save, stripes


def get_reduce_to(*arguments):
    match = re.search(r"reduce_to: (\d+)", fovea("draw", *arguments).stdout)
    return int(match[1]) if match else 0


@pytest.mark.parametrize(
    "graph, settings, expected",
    [
        ("phow", "small.max_height=2000", 2000),
        ("phow", "small.max_height=100", 480),
        ("phow", "small.max_height=0", 1000),
        ("phow", "small.zoom=0.5", 960),
        ("phow", "small.max_height=2000 data.reduce_to=100", 100),
        ("phow", "small.max_height=2000 data.reduce_to=0", 0),
        ("spm", "photo.side=900", 900),
        ("fisher", "fisher.photo.side=900", 900),
        ("hog_svm", "small.width=640", 640),
        pytest.param("transfer", "net.size=600", 600, marks=needs("onnx")),
        pytest.param("transfer", "net.size=0", 1024, marks=needs("onnx")),
    ],
)
def test_an_override_raises_reduce_to(graph, settings, expected):
    options = [f"--set {setting}" for setting in settings.split()]
    assert get_reduce_to(f"classify/{graph}", *options) == expected


@needs("onnx", "torch")
def test_shipped_graphs_keep_their_reduce_to():
    for file in SOURCE.glob("graphs/*/*.yaml"):
        if match := re.search(r"reduce_to: (\d+)", file.read_text()):
            assert get_reduce_to(file) == int(match[1]), file


def test_an_edited_graph_gets_the_pixels_that_it_asks_for():
    Path("graph.yaml").write_text(
        "fovea: 1\nnodes:\n"
        "  data: {use: dataset, with: {reduce_to: 50}}\n"
        "  half: {use: image.crop, in: data, with: {width: 0.5, height: 0.5}}\n"
        "  small: {use: image.resize, in: half, with: {max_height: 100}}\n"
        "outputs: {image: small}\n"
    )
    save(stripes("vertical", size=(400, 400)), "photo.jpg")
    fovea("predict graph.yaml photo.jpg --export data --export small --out out")
    assert (np.load("out/data.npy").shape[1], np.load("out/small.npy").shape[1]) == (200, 100)


def test_a_grid_decodes_for_its_largest_candidate(photos):
    results(
        "tune classify/hog_svm --grid small.width=32,320 --folds 2 -o m.fovea --data",
        photos / "train",
    )
    assert get_reduce_to("m.fovea") == 320


def test_a_model_decodes_as_in_training_unless_its_size_is_overridden(photos):
    fovea("train classify/tiny_knn --set data.reduce_to=8 -o m.fovea --data", photos / "train")
    assert get_reduce_to("m.fovea") == 8
    assert get_reduce_to("m.fovea --set data.page=1") == 8
    assert get_reduce_to("m.fovea --set tiny.width=20") == 20
