import csv
import io
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ANGLES, FOVEA, fovea, predictions, results, run, write_graph

PHOW = "classify/phow --set words.size=30"


def test_train_then_eval_gives_the_figures_of_run(photos, model):
    ran = results("run", PHOW, "--train", photos / "train", "--test", photos / "test", "--out out")
    evaluated = results("eval", model, "--data", photos / "test")
    assert (ran["items"], ran["skipped"], ran["training"]["items"]) == (12, 0, 24)
    perfect = {"accuracy": 1, "mean_class_accuracy": 1, "top5_accuracy": 1}
    assert ran["metrics"] == {**perfect, "majority_baseline": 1 / 3}
    assert (evaluated["metrics"], evaluated["tables"]) == (ran["metrics"], ran["tables"])
    assert json.loads(Path("out/metrics.json").read_text()) == ran


def test_the_model_depends_on_the_seed_and_not_on_threads_or_paths(photos, model):
    shutil.copytree(photos / "train", "moved")
    for threads in (1, 2, 8):
        fovea("train", PHOW, f"--data moved --threads {threads} -o m.fovea")
        assert Path("m.fovea").read_bytes() == model.read_bytes()
    fovea("train", PHOW, "--data moved --seed 1 -o m.fovea")
    assert predictions("m.fovea moved") != predictions(model, "moved")


def test_a_stage_is_swapped_and_its_parameters_dropped(photos):
    done = fovea(
        "run",
        PHOW,
        "--set model.use=classifier.knn --set sift.bin_sizes=[4,6] --train",
        photos / "train",
        "--test-fraction 0.25 --per-class 5 --test-per-class 1 --json",
    )
    assert "dropped the parameters that belonged to classifier.linear_svm: c" in done.stderr
    found = json.loads(done.stdout)
    assert (found["items"], found["training"]["items"], found["metrics"]["accuracy"]) == (3, 15, 1)


def test_evaluating_on_training_images_warns(photos, model):
    assert "trained on 24 of these 24" in fovea("eval", model, "--data", photos / "train").stderr
    assert fovea("eval", model, "--data", photos / "test").stderr == ""


@pytest.mark.parametrize(
    "call, message",
    [
        ("", "name a command"),
        ("trian x", "did you mean 'train'?"),
        ("run classify/phw --test x", "did you mean 'classify/phow'?"),
        ("run classify/phow --tset x", "did you mean '--test'?"),
        ("run classify/phow --train x", "either --test"),
        ("run classify/phow --test x", "give --train"),
        ("run classify/phow --train x --test x --threads 0", "--threads"),
        ("run classify/phow --train x --test x --set model.cc=1", "did you mean 'c'?"),
        ("run classify/phow --train x --test x --set words.samples=5", "at least 'size'"),
        ("run parts/bag_of_words --test x", "is a subgraph"),
        ("predict classify/phow x", "fitted first"),
        ("nodes codebook.kmean", "did you mean 'codebook.kmeans'?"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(call, message):
    done = fovea(call, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_missing_data_and_unwritable_outputs_fail_before_training(photos):
    train = ("run", PHOW, "--profile --train", photos / "train")
    assert "no file or folder absent" in fovea(*train, "--test absent -o m.fovea", status=1).stderr
    assert not Path("m.fovea").exists()
    Path("notes.txt").write_text("mine")
    assert "cannot write" in fovea(*train, "--test absent -o notes.txt/m.fovea", status=1).stderr
    assert "not a model" in fovea(*train, "--test absent -o notes.txt", status=2).stderr
    assert Path("notes.txt").read_text() == "mine"


def test_predictions_keep_input_order_in_every_format(photos, model):
    paths = [photos / "test/vertical/0.jpg", Path("absent.jpg"), photos / "test/diagonal"]
    lines = predictions(model, *paths, "--all-scores")
    assert [line.get("label") for line in lines] == ["vertical", None] + ["diagonal"] * 4
    assert list(lines[0]["scores"]) == list(ANGLES)
    assert lines[0]["score"] == max(lines[0]["scores"].values())
    assert "no file" in lines[1]["error"]

    rows = list(
        csv.DictReader(io.StringIO(fovea("predict", model, *paths, "--csv --all-scores").stdout))
    )
    assert [row["path"] for row in rows] == [line["path"] for line in lines]
    assert float(rows[0]["score:diagonal"]) == lines[0]["scores"]["diagonal"]
    assert fovea("predict", model, paths[0]).stdout.split("\t")[:2] == [str(paths[0]), "vertical"]


def test_results_that_cannot_be_written_are_a_failure(photos, model):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [FOVEA, "predict", model, photos], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_a_terminal_gets_a_progress_bar(photos, model):
    reader, writer = pty.openpty()
    subprocess.run([FOVEA, "eval", model, "--data", photos / "test"], stderr=writer, check=True)
    assert b"evaluating [" in os.read(reader, 10_000)


def test_profile_and_trace_cover_every_call(photos, model):
    done = fovea("eval", model, "--data", photos / "test", "--profile --trace trace.json")
    assert [line.split()[3] for line in done.stderr.splitlines() if line.startswith("sift")] == [
        "12"
    ]
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    items = {event["args"]["item"] for event in events if event["name"] == "sift"}
    assert items == {str(path) for path in photos.glob("test/*/*.jpg")}
    for thread in {event["tid"] for event in events}:
        spans = sorted((e["ts"], e["ts"] + e["dur"]) for e in events if e["tid"] == thread)
        assert all(a[1] <= b[0] for a, b in zip(spans, spans[1:], strict=False))


def test_nodes_are_listed_and_their_examples_are_valid():
    nodes = results("nodes")
    assert "classifier.knn" in [node["name"] for node in nodes]
    assert len(fovea("nodes classifier").stdout.splitlines()) >= 2
    text = fovea("nodes descriptor.dense_sift").stdout
    assert "step = 3 (a whole number from 1 to 1024)" in text
    example = text.split("Example\n")[1].replace("NODE", "data").splitlines()
    assert "is valid" in fovea("check", write_graph(example)).stdout


def test_drawings_keep_names_as_text():
    name = '<b>"x" &amp; \\N'
    graph = write_graph([f"'{name}': {{use: parts/bag_of_words, in: data}}"])
    assert fovea("draw", graph).stdout.startswith("digraph")
    fovea("draw", graph, "-o graph.svg")
    texts = [element.text for element in ElementTree.parse("graph.svg").iterfind(".//{*}text")]
    assert {name, "codebook.kmeans"} <= set(texts)


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("fovea pre", "predict"),
        ("fovea run classify/ph", "classify/phow"),
        ("fovea run classify/phow --test-f", "--test-fraction"),
        ("fovea run classify/phow --set words.si", "words.size="),
        ("fovea run classify/phow --set model.use=classifier.kn", "classifier.knn"),
        ("fovea nodes descriptor.d", "descriptor.dense_sift"),
        ("fovea predict m.fovea ph", ""),
    ],
)
def test_bash_completes(typed, offered):
    Path("try.sh").write_text(
        f'source <({FOVEA} completion bash); COMP_LINE="{typed}"; COMP_POINT={len(typed)}\n'
        f'_fovea {FOVEA}; echo "${{COMPREPLY[@]}}"'
    )
    assert run("bash try.sh").stdout.strip() == offered
