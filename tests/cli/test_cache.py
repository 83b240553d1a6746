import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import onnx
import pytest
from helpers import FOVEA, NETWORKS, TEST_PLUGINS, fovea, needs, results, save, stripes, words
from scenes import write_scenes
from support import small_networks

RUN = "run classify/gist --set gist.orientations=32 --train train --test test"


@pytest.fixture(autouse=True)
def cache(photos, monkeypatch):
    shutil.copytree(photos, ".", dirs_exist_ok=True)
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")


def run(*options):
    """The results, and the number of images that were described."""
    found = results(RUN, *options, "-o m.fovea --trace trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return found, Counter(event["name"] for event in events)["gist"]


def assert_as_without_the_cache(*options):
    found, model = run(*options)[0], Path("m.fovea").read_bytes()
    clean, described = run(*options, "--no-cache")
    assert described >= 36 and not clean["training"]["from_cache"]
    assert model == Path("m.fovea").read_bytes()
    assert (found["tables"], found["training"]["fits"]) == (
        clean["tables"],
        clean["training"]["fits"],
    )
    return found


def entries():
    return list(Path("cache").glob("fovea/results/*/*"))


def test_only_what_changed_is_done_again():
    assert run()[1] == 36
    found, described = run()
    assert (found["training"]["from_cache"], described) == (["photo/depth", "model"], 0)
    found, described = run("--set model.c=1")
    assert (found["training"]["from_cache"], described) == (["photo/depth"], 0)
    for i in range(10):
        save(stripes("vertical", 100 + i), f"test/vertical/new{i}.png")
    assert run()[1] == 10
    assert run("--set gist.grid=2")[1] == run("--seed 1")[1] == 46
    assert Path("cache/fovea/results").stat().st_mode & 0o77 == 0


def test_a_changed_image_or_label_is_never_served_stale():
    file = save(stripes("vertical", 50), "train/vertical/z.bmp")
    run()
    before = file.stat()
    save(stripes("horizontal", 51), file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert not assert_as_without_the_cache()["training"]["from_cache"]

    rows = [f"{image},{image.parent.name}\n" for image in sorted(Path("train").glob("*/*"))]
    for label in ["diagonal", "vertical"]:
        Path("set.csv").write_text("".join([f"train/diagonal/0.jpg,{label}\n", *rows[1:]]))
        found = results("train classify/gist --data set.csv -o", f"{label}.fovea")
    assert found["from_cache"] == ["photo/depth"]
    assert Path("diagonal.fovea").read_bytes() != Path("vertical.fovea").read_bytes()


def test_a_changed_plugin_is_never_served_stale():
    Path("plugins").mkdir()
    plugin = Path(shutil.copy(TEST_PLUGINS / "test_nodes.so", "plugins"))
    nodes = (
        "data: {use: test.numbers}\n  x: {use: test.sum, in: data}\n"
        "  model: {use: vector.standardise, in: x}"
    )
    Path("graph.yaml").write_text(f"fovea: 1\nnodes:\n  {nodes}\n")
    command = "train graph.yaml --data 5 --plugin-path plugins -o m.fovea"
    assert [results(command)["from_cache"] for _ in range(2)] == [[], ["model"]]
    plugin.write_bytes(plugin.read_bytes() + b"\0")
    assert results(command)["from_cache"] == []


@needs("onnx")
def test_changed_weights_are_never_served_stale():
    command = "train classify/onnx --set net.weights=net.onnx --data train -o m.fovea"
    onnx.save(
        onnx.load(NETWORKS / "small.onnx"),
        "net.onnx",
        save_as_external_data=True,
        location="net.data",
        size_threshold=1000,
    )
    results(command)
    assert "embeds" in fovea(command).stderr and "net" in results(command)["from_cache"]
    Path("net.data").write_bytes((2 * small_networks.FILTERS).tobytes())
    assert "net" not in results(command)["from_cache"]


def test_what_a_fit_reported_is_reported_again():
    Path("train/vertical/broken.jpg").write_text("no image")
    first, second = (fovea(RUN, "--set model.max_epochs=1") for _ in range(2))
    assert "from the cache" in second.stdout and "1 skipped" in second.stdout
    assert "did not converge" in first.stderr and first.stderr == second.stderr
    assert "broken.jpg" in fovea(RUN, "--set model.max_epochs=1 --strict", status=1).stderr


@pytest.mark.parametrize(
    "damage",
    [lambda old: old[:-70] + b"x" * 70, lambda old: old[:30], lambda old: b"\xff" * len(old)],
)
def test_damaged_entries_are_computed_again(damage):
    run()
    for file in entries():
        file.write_bytes(damage(file.read_bytes()))
    assert not assert_as_without_the_cache()["training"]["from_cache"]
    assert run()[1] == 0


def test_the_limit_holds_and_the_cache_can_be_cleared(monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", "0.002")
    for seed in range(5):
        run(f"--seed {seed}")
    shown = results("cache")
    assert 500_000 < shown["bytes"] <= shown["limit"] == 2_000_000
    assert shown["entries"] == len(entries())
    assert "model" in run("--seed 4")[0]["training"]["from_cache"]
    assert "model" not in run("--seed 0")[0]["training"]["from_cache"]
    assert results("cache --clear")["entries"] == 0 == len(entries())
    monkeypatch.setenv("FOVEA_CACHE_GB", "lots")
    assert "must be a number" in fovea("cache", status=2).stderr


def test_a_cache_that_cannot_be_written_is_only_a_warning():
    Path("cache").write_text("a file")
    assert fovea(RUN).stderr.count("going on without writing to the cache") == 1


def test_runs_share_the_cache_at_the_same_time():
    runs = [subprocess.Popen(words([FOVEA, RUN, f"-o {i}.fovea"])) for i in range(4)]
    assert [each.wait() for each in runs] == [0] * 4
    run("--no-cache")
    assert {file.read_bytes() for file in Path().glob("*.fovea")} == {Path("m.fovea").read_bytes()}


def test_a_killed_run_resumes_and_gives_the_model_of_a_clean_one():
    write_scenes("scenes", range(16))
    command = "train detect/hog --data scenes -o"
    fovea(command, "clean.fovea --no-cache")
    said = ""
    # Each run is killed a few entries further on, until one gets through.
    while not Path("m.fovea").exists():
        before = set(entries())
        child = subprocess.Popen(
            words([FOVEA, command, "m.fovea"]), stderr=subprocess.PIPE, text=True
        )
        while child.poll() is None and not any(
            "." not in file.name for file in set(entries()) - before
        ):
            time.sleep(0.002)
        child.kill()
        said += child.communicate()[1]
    assert "resuming 'model'" in said
    assert Path("m.fovea").read_bytes() == Path("clean.fovea").read_bytes()
