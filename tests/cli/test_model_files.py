import io
import json
import os
import resource
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ANGLES,
    SOURCE,
    TEST_PLUGINS,
    fovea,
    predictions,
    results,
    save,
    stripes,
    write_graph,
)


def rewritten(model, entry, change):
    with (
        zipfile.ZipFile(model) as old,
        zipfile.ZipFile("new.fovea", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == entry else old.read(name))
    return "new.fovea"


def test_a_model_is_a_zip_that_numpy_reads(model):
    with zipfile.ZipFile(model) as archive:
        assert archive.testzip() is None
        assert json.loads(archive.read("manifest.json"))["format"] == 1
        assert b"min_contrast: 0.005" in archive.read("graph.yaml")
        assert np.load(io.BytesIO(archive.read("states/words/centres.npy"))).shape == (30, 128)
    assert results("check", rewritten(model, None, None))["classes"] == list(ANGLES)


@pytest.mark.parametrize(
    "entry, change, cause",
    [
        ("graph.yaml", lambda old: old.replace(b"step: 3", b"step: 4"), "checksum"),
        ("states/model/biases.npy", lambda old: old[:-1] + b"\x01", "checksum"),
        ("states/model/biases.npy", lambda old: old[:-4], "not the tensor"),
        ("manifest.json", lambda old: old.replace(b'"format": 1', b'"format": 2'), "newer Fovea"),
        ("manifest.json", lambda old: old.replace(b'"words"', b'"other"'), "no fitted state"),
        ("manifest.json", lambda old: old.replace(b'"centres"', b'"other"'), "lacks the tensor"),
        ("manifest.json", lambda old: old[:50], "damaged"),
    ],
)
def test_an_altered_model_is_refused(photos, model, entry, change, cause):
    assert cause in fovea("predict", rewritten(model, entry, change), photos, status=1).stderr


def test_a_model_that_lists_an_entry_repeatedly_is_refused(model):
    def repeat_tensor(text):
        manifest = json.loads(text)
        tensors = manifest["states"][0]["tensors"]
        tensors += [tensors[0] | {"name": str(index)} for index in range(30_000)]
        return json.dumps(manifest)

    repeated = rewritten(model, "manifest.json", repeat_tensor)
    assert "listed more than once" in fovea("check", repeated, status=1).stderr


def test_the_entries_of_a_model_have_a_limit_on_their_total_size(model):
    # The manifest alone is just within the limit of 100 times the size of the file.
    shutil.copy(model, "large.fovea")
    with zipfile.ZipFile(model) as original:
        entries = {name: original.read(name) for name in original.namelist()}
    for _ in range(6):  # the size converges
        entries["manifest.json"] = (
            entries["manifest.json"].strip().ljust(100 * os.path.getsize("large.fovea") - 5000)
        )
        with zipfile.ZipFile("large.fovea", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in entries.items():
                archive.writestr(name, content)
    assert "all entries together" in fovea("check large.fovea", status=1).stderr


def test_runtime_parameters_of_a_fitted_node_can_be_set(photos, monkeypatch):
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(TEST_PLUGINS))
    pixels = "x: {use: descriptor.pixels, in: data}"
    graph = write_graph([pixels, "net: {use: test.environment, in: x}"], "{prediction: net}")
    fovea("train", graph, "--set net.device=1 -o m.fovea --data", photos / "train")
    importer = write_graph([pixels, "net: {reuse: net, from: m.fovea, in: x}"], "{prediction: net}")
    for subject in ["m.fovea", importer]:
        for option, expected in [("", 1), ("--set net.device=2", 2)]:
            fovea("predict", subject, photos / "test", option, "--export net --out out")
            assert set(np.load("out/net.npy")[:, 0]) == {expected}
        fovea("predict", subject, photos / "test", "--set net.label=x", status=2)


def test_a_truncated_model_is_refused(photos, model):
    Path("half.fovea").write_bytes(model.read_bytes()[:5000])
    assert "cut short" in fovea("eval half.fovea --data", photos / "test", status=1).stderr


def test_a_missing_plugin_is_named(photos):
    graph = write_graph(["extra: {use: test.faulty, in: data}"], "{image: extra}")
    fovea("train", graph, "-o m.fovea --data", photos / "test", "--plugin-path", TEST_PLUGINS)
    assert "no plugin has a node 'test.faulty'" in fovea("predict m.fovea", photos, status=1).stderr


def test_fitted_nodes_of_a_model_cannot_be_set(photos, model):
    assert "already fitted" in fovea("predict", model, photos, "--set model.c=1", status=2).stderr
    assert predictions(model, photos, "--set sift.step=6") != predictions(model, photos)


def test_a_full_disk_leaves_the_earlier_model_whole(photos, model):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    Path("m.fovea").write_bytes(model.read_bytes())
    train = ("train classify/hog_svm -o m.fovea --data", photos / "train")
    assert "cannot write" in fovea(*train, status=1, preexec_fn=limit_file_size).stderr
    assert Path("m.fovea").read_bytes() == model.read_bytes()
    assert os.listdir() == ["m.fovea"]


@pytest.mark.parametrize(
    "file", sorted((SOURCE / "tests/models").glob("*_classify_*.fovea")), ids=lambda file: file.name
)
def test_models_of_earlier_releases_still_predict(file):
    paths = [save(stripes(name, seed=5), f"{name}.png") for name in ANGLES]
    assert [line["label"] for line in predictions(file, *paths)] == list(ANGLES)
