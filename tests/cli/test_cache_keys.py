"""What invalidates a cached result, and what must not."""

import ctypes
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import FOVEA, SOURCE, TEST_PLUGINS, fovea, results, run, write_graph


@pytest.fixture(autouse=True)
def enable_cache(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(TEST_PLUGINS))


def write_number_graph(model):
    nodes = f"  data: {{use: test.numbers}}\n  model: {model}\n"
    Path("graph.yaml").write_text(f"fovea: 1\nnodes:\n{nodes}")


def is_fit_cached(data="20"):
    return "model" in results("train graph.yaml -o m.fovea --data", data)["from_cache"]


@contextmanager
def record_opens(path):
    """Yields a function that returns whether any process has opened the file."""
    in_open = 0x20
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), os.fsencode(path), in_open) >= 0
        yield lambda: bool(events.read(4096))


def test_only_parameters_that_may_be_paths_are_hashed_as_files():
    write_number_graph("{use: test.environment, in: data, with: {label: a, file: b}}")
    assert not is_fit_cached()
    Path("a").write_text("content")
    assert is_fit_cached()
    Path("b").write_text("content")
    assert not is_fit_cached()


def test_a_file_named_like_the_class_weights_does_not_force_a_refit():
    write_number_graph("{use: classifier.linear_svm, in: {vectors: data, labels: data.labels}}")
    assert not is_fit_cached()
    Path("equal").write_text("content")
    assert is_fit_cached()


def test_a_loaded_model_opens_no_file_that_a_parameter_names(photos):
    Path("private.txt").write_text("content")
    graph = write_graph(
        [
            "x: {use: descriptor.colour_histogram, in: data}",
            "named: {use: test.params, in: x, with: {name: private.txt}}",
            "model: {use: classifier.nearest_mean, in: {vectors: named, labels: data.labels}}",
            "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
        ],
        "{prediction: model}",
    )
    with record_opens("private.txt") as was_opened:
        fovea("train", graph, "-o m.fovea --data", photos / "train")
        assert was_opened()
    with record_opens("private.txt") as was_opened:
        fovea("eval m.fovea --out out --data", photos / "test")
        fovea("predict m.fovea", photos / "test")
        assert not was_opened()


def test_a_failure_that_does_not_recur_is_not_served_from_the_cache(monkeypatch):
    write_number_graph("{use: test.centre, in: data}")
    command = "train graph.yaml -o m.fovea --data 100"
    monkeypatch.setenv("TEST_TRANSIENT_FAILURE", "1")
    assert "transient failure" in fovea(command).stderr
    monkeypatch.delenv("TEST_TRANSIENT_FAILURE")
    assert "transient failure" not in fovea(command).stderr


def build_library(path, source, flags=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    include = SOURCE / "sdk/include"
    run("cc -shared -fPIC -x c - -x none -I", include, "-o", path, flags, input=source)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_linked_libraries_and_lazily_loaded_modules_are_in_the_key(photos, monkeypatch, build_id):
    link = f"-Llib -Wl,--build-id={build_id},--no-as-needed,--enable-new-dtags"
    link += f",-rpath,{Path.cwd()}/lib"
    libraries = {
        "lib/libindirect.so": link,
        "lib/libdirect.so": f"{link} -lindirect",
        "lib/libcodec.so": link,
        "plugins/histogram/module.so": f"{link} -lcodec",
    }
    for path, flags in libraries.items():
        build_library(path, "int version = 1;", flags)
    source = (SOURCE / "examples/c_plugin/histogram.c").read_text()
    build_library("plugins/histogram.so", source, f"{link} -ldirect")
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", "plugins")
    write_graph(["x: {use: histogram.values, in: data}", "model: {use: vector.standardise, in: x}"])
    data = photos / "train"
    assert [is_fit_cached(data) for _ in range(2)] == [False, True]
    for path, flags in libraries.items():
        build_library(path, "int version = 2;", flags)
        assert not is_fit_cached(data), path
    build_library("other/libcodec.so", "int version = 3;", link)
    assert is_fit_cached(data)
    monkeypatch.setenv("LD_LIBRARY_PATH", "other")
    assert not is_fit_cached(data)


def run_on_small_disk(size, script):
    """Runs a shell script in a private mount namespace, where `disk` is a new tmpfs."""
    Path("disk").mkdir()
    Path("script.sh").write_text(f"mount -t tmpfs -o size={size} tmpfs disk\n{script}")
    if not shutil.which("unshare") or os.system("unshare -rm mount -t tmpfs tmpfs disk") != 0:
        pytest.skip("cannot create a mount namespace")
    return run("unshare -rm sh -e script.sh")


@pytest.mark.parametrize("has_earlier_entries", [False, True])
def test_the_cache_leaves_space_for_the_model(photos, has_earlier_entries):
    graph = write_graph(
        [
            "x: {use: descriptor.pixels, in: data}",
            "model: {use: classifier.knn, in: {vectors: x, labels: data.labels}}",
        ]
    )
    command = f"train {graph} --data {photos / 'train'}"
    fovea(command, "-o expected.fovea")
    script = f"XDG_CACHE_HOME=$PWD/disk {FOVEA} {command} -o disk/m.fovea\n"
    if has_earlier_entries:
        script = "cp -r cache/fovea disk\ncat /dev/zero > disk/filler || true\n" + script
    model_size = Path("expected.fovea").stat().st_size
    cache_size = results("cache")["bytes"] if has_earlier_entries else 0
    run_on_small_disk(model_size * 3 // 2 + cache_size, script + "cmp disk/m.fovea expected.fovea")
