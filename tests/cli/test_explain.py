import json
from pathlib import Path

import numpy as np
import pytest
from helpers import NETWORKS, fovea, needs, predictions, save, write_graph
from PIL import Image
from support.small_networks import resnet_cells, resnet_tensors


def test_occlusion_finds_the_mark_that_decides():
    random = np.random.default_rng(0)
    for i in range(20):
        pixels = random.integers(100, 120, (64, 96), np.uint8)
        pixels[8:24, 64:88] = 255 * (i % 2) or pixels[8:24, 64:88]
        save(Image.fromarray(pixels), f"set/{['plain', 'marked'][i % 2]}/{i}.png")
    fovea("train classify/tiny_knn --set model.use=classifier.softmax --data set -o m.fovea")
    Path("broken.png").write_text("no")
    done = fovea("explain m.fovea set/marked/1.png broken.png --out out --json")
    line = json.loads(done.stdout)
    assert line["label"] == "marked" and 64 <= line["peak"][0] < 88 and 8 <= line["peak"][1] < 24
    assert line["score"] == pytest.approx(predictions("m.fovea set/marked/1.png")[0]["score"])
    assert "skipped broken.png" in done.stderr
    red, green, _ = np.array(Image.open("out/occlusion/1.png")).astype(int).transpose(2, 0, 1)
    assert (red - green)[85, 405] > 100 > 20 > abs(red - green)[300, 60]
    other = json.loads(fovea("explain m.fovea set/marked/1.png --class plain --json").stdout)
    assert np.array(other["drops"]) == pytest.approx(-np.array(line["drops"]), abs=1e-5)
    assert (
        "did you mean 'plain'" in fovea("explain m.fovea set --class plan", status=2).stderr.lower()
    )


def test_top_patches_show_the_strongest_places():
    for i, shade in enumerate([90, 250, 170]):
        pixels = np.zeros((64, 64), np.uint8)
        pixels[16 * i : 16 * i + 16, 32:48] = shade
        save(Image.fromarray(pixels), f"set/{i}.png")
    nodes = [
        "grid: {use: detector.grid, in: data.image, with: {step: 16}}",
        "x: {use: descriptor.patches, in: {image: data.image, keypoints: grid}, "
        "with: {side: 4, normalise: no}}",
        "top: {use: image.top_patches, in: {image: data.image, features: x}, "
        "with: {units: 5, count: 2, side: 16}}",
    ]
    fovea("predict", write_graph(nodes), "set --out out")
    sheet = np.array(Image.open("out/top.png").convert("L"))
    assert [set(sheet[4:20, x : x + 16].ravel()) for x in (56, 76)] == [{250}, {170}]


@needs("onnx")
def test_the_units_graph_ranks_images_by_activation():
    shades = [30, 230, 130]
    for shade in shades:
        save(Image.new("RGB", (96, 96), (shade,) * 3), f"set/{shade}.png")
    fovea(f"train explain/units --set net.weights={NETWORKS} --data set -o m.fovea")
    fovea("predict m.fovea set --out out --set units.count=3")
    sheet = np.array(Image.open("out/units.png").convert("L"))
    assert sheet.shape == (4 + 8 * 100, 56 + 3 * 100)
    activations = np.array(
        [
            resnet_cells(resnet_tensors(), np.full((96, 96, 3), shade), "layer3.1").max((0, 1))
            for shade in shades
        ]
    )
    expected_shades = np.array(shades)[np.argsort(-activations[:, :8].T, kind="stable")]
    assert len({tuple(row) for row in expected_shades}) > 1
    patch_centers = sheet[4 + 48 :: 100, 56 + 48 :: 100]
    np.testing.assert_array_equal(patch_centers, expected_shades)
