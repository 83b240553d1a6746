import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import FOVEA, TEST_PLUGINS, fovea, save, stripes, wait_until, words, write_graph
from tables import blobs, write_idx

PHOW = "classify/phow --set words.size=30"


@pytest.fixture
def spill(monkeypatch):
    Path("spill").mkdir()
    monkeypatch.setenv("TMPDIR", os.path.abspath("spill"))
    yield
    assert os.listdir("spill") == []


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


def files_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_the_model_does_not_depend_on_the_budget(photos, model, spill):
    fovea("train", PHOW, "--memory 16K -o m.fovea --data", photos / "train")
    assert Path("m.fovea").read_bytes() == model.read_bytes()
    assert "such as 512M" in fovea("predict", model, photos, "--memory 4", status=2).stderr


def test_rows_that_cannot_spill_say_what_to_do(photos, spill):
    call = ("train", PHOW, "--memory 16K -o m.fovea --data", photos / "train")
    assert "TMPDIR, or raise --memory" in fovea(*call, status=1, preexec_fn=full_disk).stderr
    assert (
        "cannot be kept in /proc"
        in fovea(*call, status=1, env=os.environ | {"TMPDIR": "/proc"}).stderr
    )
    assert os.listdir() == ["spill"]


@pytest.mark.parametrize("command", ["eval", "predict"])
def test_a_full_disk_leaves_earlier_outputs_whole(photos, model, command):
    call = (
        command,
        model,
        "--out out",
        "--data" if command == "eval" else "--export chi2",
        photos / "test",
    )
    fovea(*call)
    before = files_in("out")
    assert "cannot write" in fovea(*call, status=1, preexec_fn=full_disk).stderr
    assert files_in("out") == before


def test_a_read_only_folder_is_found_before_the_work(photos, model):
    # Root may write anywhere but here.
    done = fovea("eval", model, "--out /sys/out --data", photos / "test", status=1)
    assert "cannot write /sys/out" in done.stderr and done.stdout == ""


def test_a_closed_pipe_leaves_earlier_outputs_whole(photos, model):
    call = ("predict", model, "--export chi2 --out out")
    fovea(*call, photos / "test")
    before = files_in("out")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        words([FOVEA, *call, photos / "train"]), stdout=writing, stderr=subprocess.PIPE
    )
    assert (done.returncode, done.stderr) == (1, b"")
    assert files_in("out") == before


def test_ctrl_c_ends_a_node_that_does_not_listen():
    save(stripes("vertical"), "a.png")
    graph = write_graph(
        ["deaf: {use: test.faulty, in: data, with: {width: 96, fault: hang}}"], "{image: deaf}"
    )
    call = words(
        [FOVEA, "predict", graph, "a.png --export deaf --out out --plugin-path", TEST_PLUGINS]
    )
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        assert "stalling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1] == "fovea: interrupted\n"
    assert (process.returncode, os.listdir("out")) == (-signal.SIGINT, [])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_fit_that_is_stopped_leaves_the_earlier_model_and_no_spill_file(model, spill, stop):
    graph = write_graph(
        [
            "x: {use: descriptor.pixels, in: data.image}",
            "model: {use: vector.rbm, in: x, with: {epochs: 100000}}",
        ]
    )
    Path("out").mkdir()
    Path("out/m.fovea").write_bytes(model.read_bytes())
    call = words(
        [FOVEA, "train", graph, "--memory 16K -o out/m.fovea --data", write_idx("a", *blobs(2000))]
    )
    with subprocess.Popen(call, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: "spill/fovea-" in Path(f"/proc/{process.pid}/maps").read_text())
        process.send_signal(stop)
        assert process.wait(timeout=30) == -stop
    assert files_in("out") == {Path("out/m.fovea"): model.read_bytes()}
