import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ANGLES, NETWORKS, SOURCE, fovea, needs, predictions, results, save
from PIL import Image

# Plugins and settings. Networks get small random weights.
NEEDS = {
    "convnet": (["torch"], "--set model.epochs=2"),
    "finetune": (["onnx", "torch"], f"--set weights={NETWORKS} --set model.epochs=2"),
    "onnx": (["onnx"], f"--set net.weights={NETWORKS}/small.onnx --set net.layer=map"),
    "transfer": (["onnx"], f"--set net.weights={NETWORKS} --set model.c=10000"),
}
# These compare pixels or colors directly, so they get aligned images instead of shifting stripes.
SHIFT_SENSITIVE_GRAPHS = ["eigenfaces", "onnx", "rbm", "tiny_knn", "tree_bayes"]
GRAPHS = sorted({file.stem for file in SOURCE.glob("graphs/classify/*.yaml")} - {"inspect"})
METRICS = {"annotate": "map", "cluster": "purity", "semantic_space": "map"}


def write_aligned_images(root, images_per_class, seed):
    """Each class has a bright bar of its own position and color on a noisy, dark background."""
    random = np.random.default_rng(seed)
    for class_index, name in enumerate(ANGLES):
        for i in range(images_per_class):
            pixels = random.uniform(0, 80, (72, 96, 3))
            color = np.roll([175, 100, 100], class_index)
            pixels[8:64, 32 * class_index : 32 * class_index + 32] += color
            save(Image.fromarray(pixels.astype(np.uint8)), f"{root}/{name}/{i}.png")


@pytest.mark.parametrize(
    "graph", [pytest.param(name, marks=needs(*NEEDS.get(name, [[]])[0])) for name in GRAPHS]
)
def test_every_classification_graph_learns_three_classes(photos, graph):
    if graph in SHIFT_SENSITIVE_GRAPHS:
        write_aligned_images("train", images_per_class=8, seed=0)
        write_aligned_images("test", images_per_class=4, seed=1)
    else:
        shutil.copytree(photos, ".", dirs_exist_ok=True)
    save(Image.new("RGB", (1, 1)), "test/vertical/dot.png")
    settings = NEEDS.get(graph, [[], ""])[1]
    report = results(f"run classify/{graph} {settings} --strict --test test --train train")
    assert (report["items"], report["skipped"]) == (13, 0)
    assert report["metrics"][METRICS.get(graph, "accuracy")] > 0.8


def test_loose_images_are_grouped_without_labels(photos):
    Path("loose").mkdir()
    for image in photos.glob("train/*/*"):
        shutil.copy(image, f"loose/{image.parent.name}_{image.name}")
    fovea("train classify/cluster --set model.size=3 --data loose -o m.fovea")
    pairs = {(line["path"].split("_")[0], line["label"]) for line in predictions("m.fovea loose")}
    assert sorted(group for _, group in pairs) == ["1", "2", "3"]
