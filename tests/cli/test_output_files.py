"""Permissions, atomicity and encoding of outputs."""

import csv
import io
import os
import resource
import shutil
import signal
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import (
    ANGLES,
    FOVEA,
    TEST_PLUGINS,
    fovea,
    predictions,
    results,
    save,
    stripes,
    words,
    write_graph,
)


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@contextmanager
def start_stalled_export(fault="stall", **options):
    """Yields a process that is writing out/data.npy."""
    save(stripes("vertical"), "a.png")
    node = f"faulty: {{use: test.faulty, in: data, with: {{width: 96, fault: {fault}}}}}"
    command = [FOVEA, "predict", write_graph([node], "{image: faulty}"), "a.png --export data"]
    arguments = words([*command, "--out out --plugin-path", TEST_PLUGINS])
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            assert "stalling" in process.stderr.readline()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_overwritten_outputs_keep_their_mode(photos, mode):
    command = ("run classify/tiny_knn -o m.fovea --trace trace.json --out out", "--train")
    command += (photos / "train", "--test", photos / "test")
    fovea(*command, umask=0o022)
    paths = list(read_files("."))
    assert {get_mode(path) for path in paths} == {0o644}
    for path in paths:
        path.chmod(mode)
    fovea(*command, umask=0o022)
    assert {path: get_mode(path) for path in read_files(".")} == dict.fromkeys(paths, mode)


def test_a_temporary_file_is_no_more_readable_than_its_target():
    Path("out").mkdir()
    Path("out/data.npy").touch(0o600)
    with start_stalled_export(umask=0o022):
        assert [get_mode(path) for path in Path("out").iterdir()] == [0o600] * 2


@pytest.mark.parametrize("failure", ["closed pipe", "full disk"])
def test_a_failed_run_replaces_no_file_in_the_output_directory(photos, failure):
    command = ("run classify/tiny_knn -o out/m.fovea --out out --per-class", "1 --set model.k=1")
    command += ("--train", photos / "train", "--test")
    fovea(*command, photos / "test")
    expected = read_files("out")
    arguments = words([FOVEA, *command, photos / "train", "--seed 1"])
    if failure == "closed pipe":
        read_end, write_end = os.pipe()
        os.close(read_end)
        done = subprocess.run(arguments, stdout=write_end, stderr=subprocess.PIPE)
        os.close(write_end)
    else:
        # Only the report, which is written last, exceeds the limit.
        limit = 1000 + max(len(data) for path, data in expected.items() if path.suffix != ".html")
        done = subprocess.run(
            arguments,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert b"cannot write out/report.html" in done.stderr
    assert done.returncode == 1 and b"wrote" not in done.stderr
    assert read_files("out") == expected


def test_a_failed_prediction_replaces_no_file_that_a_node_writes():
    nodes = [
        "faulty: {use: test.faulty, in: data, with: {width: 21}}",
        "pictures: {use: image.write, in: faulty}",
    ]
    command = ("predict", write_graph(nodes), "images --strict --out out --plugin-path")
    for name in "abc":
        save(stripes("vertical"), f"images/{name}.png")
    fovea(*command, TEST_PLUGINS)
    expected = read_files("out")
    assert len(expected) == 3
    for name, width in [("a", 20), ("b", 20), ("c", 21)]:
        save(stripes("horizontal", size=(width, 20)), f"images/{name}.png")
    fovea(*command, TEST_PLUGINS, status=1)
    assert read_files("out") == expected


@pytest.mark.parametrize("fault", ["stall", "hang"])
def test_sighup_leaves_no_temporary_files(fault):
    with start_stalled_export(
        fault, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as process:
        process.send_signal(signal.SIGHUP)
        assert process.wait(timeout=30) == -signal.SIGHUP
    assert os.listdir("out") == []


def test_sighup_stays_ignored_under_nohup():
    with start_stalled_export(
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    ) as process:
        process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(timeout=0.3)


def train_with_class_names(photos, names):
    for source, name in zip(ANGLES, names, strict=True):
        shutil.copytree(photos / "train" / source, Path("set", name))
    fovea("train classify/tiny_knn --data set -o m.fovea")


@pytest.mark.parametrize(
    "names, cells",
    [
        (["-1", "+1", "-2.5e-3"], {"-1", "+1", "-2.5e-3"}),
        (["-1+A1", "-1;=A1", "@1"], {"'-1+A1", "'-1;=A1", "'@1"}),
    ],
)
def test_csv_neutralizes_formulas_and_not_numbers(photos, names, cells):
    train_with_class_names(photos, names)
    rows = csv.DictReader(io.StringIO(fovea("predict m.fovea set --csv").stdout))
    assert {row["label"] for row in rows} == cells


def test_names_that_are_not_utf8_stay_distinct_in_json(photos):
    truncated = os.fsdecode(b"\xe7\x8c")
    names = [os.fsdecode(b"caf\xe8"), os.fsdecode(b"caf\xe9"), truncated + '"\\猫']
    train_with_class_names(photos, names)
    assert results("check m.fovea")["classes"] == names
    for line in predictions("m.fovea set --all-scores"):
        assert list(line["scores"]) == names and Path(line["path"]).exists()
