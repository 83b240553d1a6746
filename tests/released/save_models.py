"""Saves a small model of each shipped graph that needs no download, with its predictions.

Run it once per release, with that release's build. Existing files are never replaced.
From the directory tests: python3 -m released.save_models VERSION
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from helpers import NETWORKS, SOURCE, fovea, predictions, save, stripes, write_classes
from scenes import scene, texture, write_scenes

DIRECTORY = Path(__file__).resolve().parent
OPENCV_SAMPLES = Path("/usr/share/doc/opencv-doc/examples/data")
DOWNLOADING_GRAPHS = {"finetune", "rcnn", "rcnn_crops", "rcnn_tuned", "transfer"}
# These keep the files small.
SETTINGS = {
    "classify/annotate": ["fisher.size=4"],
    "classify/cluster": ["model.size=3", "short.size=4"],
    "classify/convnet": ["model.epochs=2", "model.filters=4", "model.hidden=8"],
    "classify/eigenfaces": ["faces.size=5"],
    "classify/fisher": ["fisher.size=4"],
    "classify/inspect": ["good=vertical"],
    "classify/lda": ["counts.size=100"],
    "classify/mkl": ["words.size=30"],
    "classify/onnx": ["net.weights=./small.onnx"],
    "classify/phow": ["words.size=30"],
    "classify/plsa": ["counts.size=100"],
    "classify/rbm": ["hidden.size=16"],
    "classify/spm": ["words.size=30"],
    "classify/vlad": ["words.size=8"],
    "detect/bovw_regions": ["words.size=30"],
    "match/instance": ["local.count=100"],
    "match/search": ["local.count=100"],
}
# The pretrained detectors find nothing in generated images.
PHOTO_PROBES = {"detect/faces": "messi5.jpg", "detect/people": "basketball1.png"}


def get_probe_path(graph):
    if graph in PHOTO_PROBES:
        return OPENCV_SAMPLES / PHOTO_PROBES[graph]
    return DIRECTORY / "probes" / f"{graph.split('/')[0]}.png"


def predict_probe(graph, model):
    """The JSON line of `fovea predict`, with at most the three best boxes."""
    if graph == "match/verify":  # its output is an embedding
        fovea("predict", model, get_probe_path(graph), "--export model.unit --out export")
        return {"embedding": np.load("export/model.unit.npy").ravel().tolist()[:16]}
    options = "" if graph.startswith("detect/") else "--all-scores"
    (prediction,) = predictions(model, get_probe_path(graph), options)
    del prediction["path"]
    return {key: value[:3] if key == "boxes" else value for key, value in prediction.items()}


def write_training_data():
    write_classes("classify", 6)
    write_scenes("detect", range(16))
    for seed in range(3):
        for angle in (0, 4):
            save(texture(seed).rotate(angle), f"match/texture{seed}/{angle}.png")
    shutil.copy(NETWORKS / "small.onnx", ".")


def main(output_directory):
    probes = {
        "classify": stripes("diagonal", 99),
        "detect": scene(101)[0],
        "match": texture(1).rotate(2),
    }
    write_training_data()
    output_directory.mkdir(exist_ok=True)
    for task, probe in probes.items():
        if not get_probe_path(task).exists():
            save(probe, get_probe_path(task))
        for graph_file in sorted(SOURCE.glob(f"graphs/{task}/*.yaml")):
            graph = f"{task}/{graph_file.stem}"
            model = output_directory / f"{task}.{graph_file.stem}.fovea"
            if graph_file.stem in DOWNLOADING_GRAPHS or model.exists():
                continue
            settings = [f"--set {setting}" for setting in SETTINGS.get(graph, [])]
            fovea("train", graph, *settings, "--no-cache --data", task, "-o", model)
            model.with_suffix(".json").write_text(json.dumps(predict_probe(graph, model)) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.chdir(temporary_directory)
        main(DIRECTORY / sys.argv[1])
