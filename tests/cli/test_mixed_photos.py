"""Every shipped graph trains with its defaults on photos of any size and kind."""

import os

import numpy as np
import pytest
from helpers import NETWORKS, PLUGINS, SOURCE, fovea, predictions, results, save
from PIL import Image
from scenes import scene, voc_xml, write

# With FOVEA_FULL_SIZE=1 the largest has 48 megapixels, and networks download their weights.
FULL = os.environ.get("FOVEA_FULL_SIZE") == "1"
KINDS = [
    ("RGB", "jpg"),
    ("L", "png"),
    ("CMYK", "jpg"),
    ("P", "png"),
    ("RGBA", "png"),
    ("I;16", "tif"),
    ("RGB", "webp"),
]
SIZES = [(1, 1), (2, 300), (1500, 150), (8000, 6000) if FULL else (1200, 900)]
NETWORK_GRAPHS = {"convnet", "finetune", "onnx", "rcnn", "rcnn_crops", "rcnn_tuned", "transfer"}
GRAPHS = sorted(
    f"{file.parent.name}/{file.stem}"
    for kind in ["classify", "detect", "match"]
    for file in SOURCE.glob(f"graphs/{kind}/*.yaml")
)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """The same photos in class folders and with boxes."""
    root = tmp_path_factory.mktemp("mixed")
    for seed in range(16):
        picture, objects = scene(seed)
        width, height = SIZES[seed] if seed < len(SIZES) else picture.size
        mode, suffix = KINDS[seed % len(KINDS) if seed >= len(SIZES) else 0]
        picture = picture.resize((width, height))
        deep = (
            Image.fromarray(np.array(picture.convert("L"), np.uint16) * 16)
            if mode == "I;16"
            else None
        )
        file = save(
            deep or picture.convert(mode),
            root / f"classes/{['good', 'bad'][seed % 2]}/{seed}.{suffix}",
        )
        scales = [width / 240, height / 160] * 2
        boxes = [(name, *np.multiply(corners, scales)) for name, *corners in objects]
        write(root / f"boxes/{seed}.xml", voc_xml(boxes))
        (root / "boxes" / file.name).symlink_to(file)
    return root


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_graph_trains_and_predicts(mixed, graph):
    kind, name = graph.split("/")
    if name in NETWORK_GRAPHS and not (FULL and (PLUGINS / "torch.so").exists()):
        pytest.skip("it needs pretrained weights, or many epochs")
    # This one has no default: it is for the user's own network.
    settings = f"--set net.weights={NETWORKS}/small.onnx" if name == "onnx" else ""
    data = mixed / ("boxes" if kind == "detect" else "classes")
    assert results("train", graph, settings, "--strict -o m.fovea --data", data)["items"] == 16
    assert ["error" in line for line in predictions("m.fovea", mixed / "classes")] == [False] * 16
    assert "format" in fovea("data", data).stdout
