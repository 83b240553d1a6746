"""Metrics owe nothing to the training data, and training does not proceed without its data."""

import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import fovea, needs, results, save, write_graph
from PIL import Image

CLASSIFIER_NODES = [
    "small: {use: image.resize, in: data.image, with: {width: 8, height: 8}}",
    "x: {use: descriptor.pixels, in: small}",
    "model: {use: classifier.knn, in: {vectors: x, labels: data.labels}, with: {k: 1}}",
    "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
]


@pytest.fixture
def graph():
    """A nearest-neighbor classifier, which is right on every copy of a training image."""
    return write_graph(CLASSIFIER_NODES, "{prediction: model}")


def create_texture(seed, width=64):
    coarse = np.random.default_rng(seed).uniform(30, 225, (8, width // 8))
    fine = cv2.resize(coarse, (width, 64), interpolation=cv2.INTER_CUBIC)
    return fine.clip(0, 255).astype(np.uint8)


def write_texture(path, seed, **options):
    return save(Image.fromarray(create_texture(seed)), path, **options)


def write_textures(root, seeds, classes="ab"):
    for seed in seeds:
        write_texture(f"{root}/{classes[seed % len(classes)]}/{seed:02}.png", seed)


def write_pan(prefix, seed, frame_count):
    panorama = create_texture(seed, 64 + 8 * (frame_count // 8 + 1))
    for frame in range(frame_count):
        save(Image.fromarray(panorama[:, frame : frame + 64]), f"{prefix}_{frame:03}.png")


def write_parts(directory, count, seed):
    """One part, with the shifts, lighting and noise of a production line."""
    random = np.random.default_rng(seed)
    for index in range(count):
        shift = np.c_[np.eye(2), random.uniform(-1, 1, 2)]
        moved = cv2.warpAffine(create_texture(seed), shift, (64, 64), borderMode=cv2.BORDER_REFLECT)
        noisy = moved * random.uniform(0.9, 1.1) + random.normal(0, 4, moved.shape)
        save(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), f"{directory}/{index:02}.png")


def get_tested_paths():
    return [line.split(",")[0] for line in Path("out/predictions.csv").read_text().splitlines()[1:]]


def get_group_sizes(directory):
    return [len(group["paths"]) for group in results("data", directory)["near_duplicates"]]


@pytest.mark.parametrize("suffix, side_length", [("bmp", 64), ("jpg", 64), ("webp", 48)])
def test_a_split_keeps_resaved_copies_together(graph, suffix, side_length):
    write_textures("set", range(40))
    for path in list(Path("set").glob("*/*.png")):
        copy = Image.open(path).convert("RGB").resize((side_length, side_length))
        copy.save(path.with_suffix(f".{suffix}"), quality=70)
    summary = results("run", graph, "--train set --test-fraction 0.3 --out out")
    assert (summary["items"], summary["seen_in_training"], summary["near_duplicates"]) == (24, 0, 0)
    assert len({Path(path).stem for path in get_tested_paths()}) == 12
    survey = results("data set")
    counts = (len(survey["duplicates"]), len(survey["near_duplicates"]))
    assert counts == ((40, 0) if suffix == "bmp" else (0, 40))


def test_a_split_keeps_video_frames_together(graph):
    for clip in range(20):
        write_pan(f"set/{'ab'[clip % 2]}/{clip}", clip, 5)
    results("run", graph, "--train set --test-fraction 0.3 --out out")
    tested_paths = get_tested_paths()
    assert (len(tested_paths), len({path.split("_")[0] for path in tested_paths})) == (30, 6)


def test_a_split_keeps_frames_of_fast_motion_together(graph):
    for clip in range(16):
        panorama = create_texture(clip, 128)
        for frame in range(10):
            image = Image.fromarray(panorama[:, 3 * frame : 3 * frame + 64])
            save(image, f"set/{'ab'[clip % 2]}/{clip}_{frame}.png")
    results("run", graph, "--train set --test-fraction 0.3 --out out")
    tested_paths = get_tested_paths()
    assert len(tested_paths) == 10 * len({path.split("_")[0] for path in tested_paths}) > 0


def test_a_long_video_is_one_group_and_its_class_is_named_as_untested(graph):
    write_textures("set", range(20))
    write_pan("set/video/pan", 100, 150)
    assert get_group_sizes("set") == [150]
    for command in ["run --test-fraction 0.3 --train set", "tune --hold-out 0.3 --data set"]:
        process = fovea(command, graph, "--json")
        assert json.loads(process.stdout)["untested_classes"] == ["video"]
        assert "no test image of 1 class: video" in process.stderr


def test_look_alikes_do_not_collapse_into_one_group(graph):
    write_parts("set/a", 60, 0)
    write_parts("set/b", 60, 1)
    assert max(get_group_sizes("set"), default=1) < 15
    summary = results("run", graph, "--train set --test-fraction 0.3")
    assert (summary["untested_classes"], summary["items"]) == ([], pytest.approx(36, abs=4))


def test_uniform_and_differently_colored_images_are_distinct():
    for channel in range(3):
        save(Image.new("L", (64, 64), 100 * channel), f"set/uniform{channel}.png")
        tinted = np.zeros((64, 64, 3), np.uint8)
        tinted[..., channel] = create_texture(0)
        save(Image.fromarray(tinted), f"set/tinted{channel}.png")
    assert get_group_sizes("set") == []


def write_overlapping_test_set():
    """Two copies and one near-duplicate, which are right; and three images that are wrong."""
    write_textures("train", range(10))
    write_texture("test/a/same_bytes.png", 0)
    write_texture("test/b/same_pixels.bmp", 1)
    write_texture("test/a/resaved.jpg", 2)
    for seed in (4, 6, 8):
        write_texture(f"test/b/mislabelled{seed}.jpg", seed)


@pytest.mark.parametrize("cache_gb", ["0", "1"])
def test_metrics_exclude_training_pixels(graph, cache_gb, monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", cache_gb)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    write_overlapping_test_set()
    keys = ["items", "seen_in_training", "excluded_from_metrics", "near_duplicates"]
    for command in [
        f"run {graph} --train train --test test -o first.fovea",
        f"run {graph} --train train --test test -o second.fovea",
        "eval second.fovea --data test",
        f"tune {graph} --data train --validation test",
        f"tune {graph} --data train --folds 2 --test test",
    ]:
        summary = results(command)
        assert summary["metrics"]["accuracy"] == 1 / 4, command
        assert [summary[key] for key in keys] == [6, 2, 2, 4], command
        assert summary["training_metrics"] is False
    assert Path("first.fovea").read_bytes() == Path("second.fovea").read_bytes()


def test_a_model_without_fingerprints_excludes_identical_files(graph):
    write_overlapping_test_set()
    fovea("train", graph, "--data train -o new.fovea")
    with zipfile.ZipFile("new.fovea") as source, zipfile.ZipFile("old.fovea", "w") as target:
        manifest = json.loads(source.read("manifest.json"))
        new_keys = ["training_fingerprints", "training_groups"]
        removed = [manifest.pop(key)["entry"] for key in new_keys]
        target.writestr("manifest.json", json.dumps(manifest))
        for name in set(source.namelist()) - {"manifest.json", *removed}:
            target.writestr(name, source.read(name))
    summary = results("eval old.fovea --data test")
    assert (summary["excluded_from_metrics"], summary["metrics"]["accuracy"]) == (1, 2 / 5)


def test_metrics_of_training_images_alone_are_marked(graph):
    write_textures("set", range(9))
    Path("set/a/empty.png").touch()
    process = fovea("run", graph, "--train set --test set --json --out out")
    summary = json.loads(process.stdout)
    assert (summary["training_metrics"], summary["excluded_from_metrics"]) == (True, 0)
    assert summary["metrics"]["accuracy"] == 0.9
    assert "training metrics" in process.stderr
    assert "training metrics" in Path("out/report.html").read_text()


def test_retrieval_includes_training_images():
    nodes = [*CLASSIFIER_NODES[:-1], CLASSIFIER_NODES[-1].replace("classification", "retrieval")]
    write_overlapping_test_set()
    summary = results("run", write_graph(nodes), "--train train --test test")
    assert (summary["seen_in_training"], summary["excluded_from_metrics"]) == (2, 0)
    assert (summary["metrics"]["accuracy"], summary["training_metrics"]) == (3 / 6, False)


@pytest.mark.parametrize("image_count, expected_nodes", [(2, ["known"]), (10, [])])
def test_a_threshold_fitted_on_training_data_is_named(image_count, expected_nodes):
    write_textures("set", range(image_count))
    threshold = (
        "known: {use: labels.reject, in: {scores: model, labels: data.labels}, "
        "fit: {hold_out: 0.2}}"
    )
    summary = results("train", write_graph([*CLASSIFIER_NODES, threshold]), "--data set -o m.fovea")
    assert summary["fitted_on_training_data"] == expected_nodes


def write_patients(name, patients, first_seed):
    rows = ["path,label,group"]
    for seed, patient in enumerate(patients * 2, first_seed):
        path = write_texture(f"{name}/{patient}_{seed}.png", seed)
        rows.append(f"{path},{'ab'[seed % 2]},{patient}")
    Path(f"{name}.csv").write_text("\n".join(rows))


def test_groups_shared_with_the_training_data_are_named(graph):
    write_patients("train", ["p1", "p2", "p3"], 0)
    write_patients("test", ["p3", "p4", "p5"], 10)
    for command in [
        f"run {graph} --train train.csv --test test.csv -o m.fovea",
        "eval m.fovea --data test.csv",
        f"tune {graph} --data train.csv --validation test.csv",
        f"run {graph} --train train.csv --test test.csv --group-by '(p[0-9])_'",
    ]:
        process = fovea(command, "--json")
        assert json.loads(process.stdout)["shared_groups"] == ["p3"], command
        assert "share 1 group: p3" in process.stderr


@needs("torch")
@pytest.mark.parametrize("grouping", ["declared", "duplicates", "none"])
def test_a_network_chooses_its_epoch_on_whole_groups(grouping):
    for index in range(12):
        seed = index % 2 if grouping == "duplicates" else index
        write_texture(f"set/{'ab'[index % 2]}/{index}.jpg", seed, quality=80 + index)
    if grouping == "duplicates":
        for seed in range(2, 16):
            write_texture(f"set/single{seed}/0.jpg", seed)
    nodes = [
        *CLASSIFIER_NODES[:2],
        "model: {use: torch.convnet, in: {vectors: x, labels: data.labels}, "
        "with: {epochs: 1, hold_out: 0.4, filters: 2, hidden: 2}}",
    ]
    options = "--group-by 'set/(.)/'" if grouping == "declared" else ""
    summary = results("train", write_graph(nodes), "--data set -o m.fovea", options)
    # A class that is one group has nothing to hold out.
    assert ("held-out loss" in summary["fits"][0]["how"]) == (grouping == "none")


@pytest.mark.parametrize("cache_gb", ["0", "1"])
def test_training_fails_above_a_quarter_of_unreadable_files(graph, cache_gb, monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", cache_gb)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    write_textures("set", range(9))
    for index in range(3):
        Path(f"set/a/empty{index}.png").touch()
    assert results("train", graph, "--data set -o m.fovea")["skipped"] == 3
    saved_model = Path("m.fovea").read_bytes()
    Path("set/b/01.png").write_bytes(b"")
    for _ in range(2):
        stderr = fovea("train", graph, "--data set -o m.fovea", status=1).stderr
        assert "4 of 12 training images failed; at most 25% may" in stderr
    assert Path("m.fovea").read_bytes() == saved_model


def test_training_fails_when_a_class_is_lost(graph):
    write_textures("set", range(10))
    Path("set/g").mkdir()  # a name with which the path also ends
    Path("set/g/empty.png").touch()
    stderr = fovea("train", graph, "--data set -o m.fovea", status=1).stderr
    assert "every training image of 1 class failed: g." in stderr
    assert not Path("m.fovea").exists()
    assert results("train", graph, "--set data.label_by=file --data set -o m.fovea")["skipped"] == 1
