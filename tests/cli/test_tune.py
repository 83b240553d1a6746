import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import ANGLES, TEST_PLUGINS, fovea, results, save, stripes, write_graph
from scenes import write_scenes
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from tables import blobs, write_idx
from test_cluster import on_ranks, with_mpi

ROWS, LABELS = blobs(240)


@pytest.fixture
def pixels():
    write_idx("train", ROWS, LABELS)
    write_idx("test", *blobs(400, seed=1))
    nodes = [
        "x: {use: descriptor.pixels, in: data.image}",
        "model: {use: classifier.knn, in: {vectors: x, labels: data.labels}}",
        "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
    ]
    write_graph(nodes, "{prediction: model}", "other.yaml")
    return write_graph(nodes, "{prediction: model}") + " --data train-images.idx3"


def training_ids(folder="out"):
    return [set(np.load(file)["training_ids"]) for file in sorted(Path(folder).glob("folds/*"))]


def test_folds_are_stratified_and_scored_as_scikit_learn_would(pixels):
    found = results(
        "tune", pixels, "--grid model.k=1 --folds 4 --metric accuracy --out out --save-folds"
    )
    folds = []
    for file in sorted(Path("out/folds").iterdir()):
        kept = {
            row.tobytes()
            for row in (np.load(file)["states/model/vectors"] * 255).round().astype(np.uint8)
        }
        is_kept = np.array([row.tobytes() in kept for row in ROWS])
        folds.append((np.flatnonzero(is_kept), np.flatnonzero(~is_kept)))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(ROWS)))
    assert np.ptp([np.bincount(LABELS[held]) for _, held in folds], axis=0).max() <= 1
    theirs = cross_val_score(KNeighborsClassifier(1), ROWS.astype(float), LABELS, cv=folds)
    assert found["candidates"][0]["scores"] == pytest.approx(theirs)
    assert (found["metrics"]["accuracy"], found["deviations"]["accuracy"]) == pytest.approx(
        (theirs.mean(), theirs.std(ddof=1))
    )


def test_the_best_is_ranked_first_and_refitted_on_everything(pixels):
    grids = (
        "--grid model.use=classifier.knn,classifier.softmax --grid model.k=1,9,999 "
        "--grid model.c=1e-6,1"
    )
    found = results("tune", pixels, grids, "-o best.fovea")
    *scored, failed = found["candidates"]
    assert len(scored) == 4 and "'k' is 999" in failed["error"]
    assert [each["mean"] for each in scored] == sorted(
        (each["mean"] for each in scored), reverse=True
    )
    order = [each["settings"][1] for each in scored]
    assert order.index("model.k=9") < order.index("model.k=1")
    fovea(
        "train", pixels, *(f"--set {each}" for each in found["best"]["settings"]), "-o same.fovea"
    )
    assert Path("best.fovea").read_bytes() == Path("same.fovea").read_bytes()


def add_evaluator(name, node):
    graph = Path("graph.yaml")
    graph.write_text(graph.read_text().replace("outputs:", f"  {name}: {node}\noutputs:"))


def test_a_node_prefix_does_not_change_the_direction(pixels):
    add_evaluator(
        "z_errors", "{use: evaluator.classification, in: {scores: model, truth: data.labels}}"
    )
    report = results("tune", pixels, "--grid model.k=150,9 --metric z_errors.accuracy")
    best, other = report["candidates"]
    assert best["settings"] == ["model.k=9"] and best["mean"] > other["mean"]
    assert report["direction"] == "maximize"


def test_a_minimized_metric_selects_the_lowest(pixels, monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    for name in ("y", "z"):
        add_evaluator(name, "{use: evaluator.retrieval, in: {scores: model, truth: data.labels}}")
    options = (
        "--grid other:model.k=150 --grid graph.yaml:model.k=1,9 --metric z.wrong_matches "
        "--test test-images.idx3"
    )
    Path("other.yaml").write_text(Path("graph.yaml").read_text())
    for _ in ("cold cache", "warm cache"):
        report = results("tune other.yaml", pixels, options)
        means = [candidate["mean"] for candidate in report["candidates"]]
        assert means == sorted(means) and report["best"]["settings"] == ["model.k=9"]
        assert report["direction"] == "minimize"
        assert report["finalists"][1]["difference_interval"][0] > 0


@pytest.fixture
def constant_metrics(pixels, monkeypatch):
    """Arguments of `tune` for a graph whose evaluators `a` and `b` report their `value`."""
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(TEST_PLUGINS))
    write_graph([f"{name}: {{use: test.constant_metrics, in: data.labels}}" for name in "ab"])
    return f"{pixels} --folds 2"


@pytest.mark.parametrize(
    "metric, expected_value",
    [
        ("quality", 3),
        ("mean_error", 1),
        ("wrong_count", 1),
        ("log_loss", 1),
        ("error_free_fraction", 3),
        ("distance", 1),
    ],
)
def test_a_stated_direction_overrides_the_name_rule(constant_metrics, metric, expected_value):
    report = results("tune", constant_metrics, f"--grid b.value=2,1,3 --metric b.{metric}")
    assert report["best"]["settings"] == [f"b.value={expected_value}"]


def test_the_default_metric_is_the_first_evaluators_primary(constant_metrics):
    assert results("tune", constant_metrics, "--set b.has_primary=true")["metric"] == "quality"
    assert results("tune", constant_metrics, "--set a.has_primary=true")["metric"] == "distance"


def test_candidates_must_agree_on_the_direction(constant_metrics):
    options = "--grid a.maximize_distance=true,false --metric distance"
    assert "opposite directions" in fovea("tune", constant_metrics, options, status=2).stderr


@with_mpi
def test_the_direction_returns_from_other_ranks(constant_metrics):
    options = "--grid a.value=5,4,3,1,2,6 --set a.has_primary=true --json"
    report = json.loads(on_ranks(3, "tune", constant_metrics, options).stdout)
    assert [candidate["mean"] for candidate in report["candidates"]] == [1, 2, 3, 4, 5, 6]


def test_random_search_draws_from_ranges(pixels):
    def drawn(options):
        found = results("tune", pixels, "--hold-out 0.3 --random 12", options)
        return [float(each["settings"][0].split("=")[1]) for each in found["candidates"]]

    costs = drawn("--set model.use=classifier.softmax --grid model.c=1e-3..1e3")
    assert len(set(costs)) == 12 and 1e-3 <= min(costs) < 0.1 and 10 < max(costs) <= 1e3
    assert sorted(drawn("--grid model.k=1..3")) == [1, 2, 3]


def test_graphs_are_compared_on_a_test_set_with_paired_intervals(pixels):
    options = (
        "--grid other:model.k=1 --grid graph.yaml:model.k=9,15 --metric accuracy "
        "--test test-images.idx3"
    )
    found = results("tune other.yaml", pixels, options, "-o best.fovea")
    best, other = found["finalists"]
    assert (
        best["candidate"].startswith("graph.yaml") and other["candidate"] == "other.yaml model.k=1"
    )
    assert (
        best["score"]
        == found["metrics"]["accuracy"]
        == results("eval best.fovea --data test-images.idx3")["metrics"]["accuracy"]
    )
    assert np.ptp(best["interval"]) == pytest.approx(
        2 * 1.96 * np.sqrt(best["score"] * (1 - best["score"]) / 400), rel=0.2
    )
    low, high = other["difference_interval"]
    assert low < other["difference"] < high
    twins = results("tune other.yaml", pixels, "--test test-images.idx3")["finalists"]
    assert twins[1]["difference_interval"] == [0, 0]


def test_curves_show_training_and_held_out_scores(pixels):
    tables = results("tune", pixels, "--grid model.k=15,1,3 --curves --metric accuracy")["tables"]
    by_k, by_size = tables["accuracy by model.k"], tables["accuracy by training images"]
    assert (by_k["rows"], by_k["columns"]) == (["held out", "training"], ["1", "3", "15"])
    assert by_k["cells"][1][0] == 1 > by_k["cells"][0][0]
    assert len(by_size["columns"]) == 5 and by_size["cells"][0][0] < by_size["cells"][0][-1]


def test_repeated_splits_and_a_validation_set(pixels):
    found = results("run", pixels, "--test-fraction 0.5 --repeats 6 --per-class 10")
    scores = found["candidates"][0]["scores"]
    assert len(set(scores)) > 3 and found["deviations"]["mean_class_accuracy"] == pytest.approx(
        np.std(scores, ddof=1)
    )
    direct = results("run", pixels, "--test test-images.idx3")["metrics"]
    assert results("tune", pixels, "--validation test-images.idx3")["metrics"] == direct


def test_shuffled_labels_give_chance(pixels):
    write_idx("train", ROWS, np.random.default_rng(0).permutation(LABELS))
    assert results("tune", pixels, "--grid model.k=1")["metrics"][
        "mean_class_accuracy"
    ] == pytest.approx(1 / 3, abs=0.1)


def write_patients(change=False):
    """Three patients of six images. With `change`, the first has other images and labels."""
    rows = ["path,label,patient\n"]
    for patient in range(3):
        for i, name in enumerate([*ANGLES] * 2):
            altered = change and patient == 0
            file = save(stripes(name, [patient, i, 2 * altered]), f"set/p{patient}_{i}.png")
            rows.append(f"{file},{'vertical' if altered else name},{patient}\n")
    Path("set.csv").write_text("".join(rows))


@pytest.mark.parametrize("grouping", ["--set data.group_column=patient", r"--group-by 'p(\d)_'"])
def test_a_folds_model_owes_nothing_to_its_held_out_images(grouping, monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    models = []
    for change in (False, True):
        write_patients(change)
        fovea(
            "tune classify/spm --set words.size=8 --data set.csv --folds 3 --out out --save-folds",
            grouping,
        )
        models.append([Path(f"out/folds/{i}.fovea").read_bytes() for i in (1, 2, 3)])
    assert [before == after for before, after in zip(*models, strict=True)] == [True, False, False]
    assert (
        "4 folds and only 3 groups"
        in fovea("tune classify/spm --data set.csv --folds 4", grouping, status=1).stderr
    )


def test_copies_of_an_image_stay_on_one_side(pixels):
    write_idx("train", np.repeat(ROWS[:40], 3, 0), np.repeat(LABELS[:40], 3))
    fovea("tune", pixels, "--folds 4 --out out --save-folds")
    assert set(Counter(each for ids in training_ids() for each in ids).values()) == {3}
    assert results("run", pixels, "--test-fraction 0.3")["seen_in_training"] == 0


def test_candidates_share_their_common_work(photos):
    fovea(
        "tune classify/gist --set gist.orientations=32 --grid model.c=1,10 --no-cache "
        "--trace t.json --data",
        photos / "train",
    )
    assert (
        Counter(event["name"] for event in json.loads(Path("t.json").read_text())["traceEvents"])[
            "gist"
        ]
        == 24
    )


def test_a_detector_is_tuned():
    write_scenes("scenes", range(12))
    found = results("tune detect/template --data scenes --folds 2 --grid nms.overlap=1,0.3")
    assert (found["metric"], found["best"]["settings"]) == ("map", ["nms.overlap=0.3"])


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--grid model.kk=1,2", "no parameter 'kk'"),
        ("--grid model.k=1,0", "must be"),
        ("--grid model.k=1,,2", "node.parameter=a,b,c"),
        ("--grid model.k=1..9", "needs --random"),
        ("--grid model.k=1 --grid model.k=2", "twice"),
        ("--grid model.use=classifier.knn --grid model.c=1", "none of the stages"),
        ("--grid grap:model.k=1", "no graph 'grap'"),
        ("--grid data.page=1,2", "cannot change"),
        ("--metric acuracy", "'accuracy'"),
        ("--group-by '('", "not a regular expression"),
        ("--group-by patient", "finds nothing in"),
    ],
)
def test_a_wrong_search_is_explained(pixels, options, cause):
    assert cause in fovea("tune", pixels, options, status=2).stderr
