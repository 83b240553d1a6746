import json
import shutil
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ANGLES, fovea, predictions, results, save, stripes
from PIL import Image
from scenes import texture
from sklearn.metrics import roc_auc_score

SAMPLES = Path("/usr/share/doc/opencv-doc/examples/data")
with_samples = pytest.mark.skipif(not (SAMPLES / "box.png").exists(), reason="no opencv-doc")


def corners_through(homography, width, height):
    """OpenCV puts a pixel's middle at whole numbers."""
    corners = np.float32([[[0, 0], [width, 0], [width, height], [0, height]]])
    return cv2.perspectiveTransform(corners - 0.5, homography)[0] + 0.5


@with_samples
def test_the_box_and_the_wall_are_found_and_nothing_else():
    Path("objects").mkdir()
    for name in ["box.png", "graf1.png"]:
        shutil.copy(SAMPLES / name, "objects")
    fovea("train match/instance --data objects -o m.fovea")
    scenes = [SAMPLES / name for name in ["box_in_scene.png", "graf3.png", "messi5.jpg"]]
    (box,), (wall,), nothing = (line["boxes"] for line in predictions("m.fovea", *scenes))
    assert (box["label"], wall["label"], nothing) == ("box.png", "graf1.png", [])
    assert box["box"] == pytest.approx([90, 161, 285, 299], abs=5)
    stored = cv2.FileStorage(str(SAMPLES / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    expected = corners_through(stored.getFirstTopLevelNode().mat(), 800, 640)
    assert np.linalg.norm(wall["outline"] - expected, axis=1).max() < 3


def test_each_copy_gets_its_outline_in_the_original():
    cover = np.array(texture(1))
    views = [
        np.array([[2, 0.4, 60], [-0.3, 2, 150], [0, 1e-4, 1]]),
        np.array([[0, -2, 1500], [2, 0, 100], [0, 0, 1.0]]),
    ]
    scene = sum(cv2.warpPerspective(cover, view, (1600, 700)) for view in views)
    fovea("train match/instance -o m.fovea --data", save(Image.fromarray(cover), "cover.png"))
    (line,) = predictions("m.fovea --out out", save(Image.fromarray(scene), "scene.png"))
    found = sorted(box["outline"] for box in line["boxes"])
    assert np.abs(np.array(found) - [corners_through(view, 240, 180) for view in views]).max() < 3


def test_blank_pictures_give_a_message_or_nothing():
    blank = save(Image.new("L", (90, 90)), "blank/wall.png")
    assert (
        "keypoints that a match needs"
        in fovea("train match/instance --data blank -o m.fovea", status=1).stderr
    )
    save(texture(1), "blank/cover.png")
    assert "one of 'wall.png'" in fovea("train match/instance --data blank -o m.fovea").stderr
    assert predictions("m.fovea", blank)[0]["boxes"] == []


def test_search_finds_the_original_or_says_unknown():
    for seed in range(12):
        save(texture(seed), f"all/sub/{seed}.jpg")
        copy = texture(seed).crop((30, 10, 220, 150)).rotate(30 * seed, Image.BICUBIC, expand=True)
        save(copy.resize((copy.width * 5 // 4, copy.height * 5 // 4)), f"copies/sub/{seed}.jpg")
    found = results("run match/search --train all --test copies -o m.fovea")
    assert (found["metrics"]["accuracy"], found["metrics"]["wrong_matches"]) == (1, 0)
    paths = [
        "copies/sub/3.jpg",
        save(texture(99), "new.png"),
        save(Image.new("L", (1, 1)), "dot.png"),
    ]
    lines = predictions("m.fovea", *paths)
    assert [line["labels"] for line in lines] == [["sub/3.jpg"], [], []]
    assert [line["label"] for line in lines] == ["sub/3.jpg", "unknown", "unknown"]


def write_faces(folder, people, count, seed):
    random = np.random.default_rng(seed)
    for person in people:
        for i in range(count):
            face = np.array(texture(person).resize((48, 56))) + random.normal(0, 45, (56, 48))
            save(Image.fromarray(face.clip(0, 255).astype(np.uint8)), f"{folder}/{person}/{i}.png")


def test_verification_scores_all_pairs(photos):
    shutil.copytree(photos / "test", "test")
    for name in ANGLES:
        save(stripes("vertical", 7), f"test/{name}/odd.png")
    found = results("run match/verify -o m.fovea --test test --train", photos / "train")
    lines = predictions("m.fovea test --export model.unit --out .")
    pairs = list(combinations(zip(np.load("model.unit.npy"), lines, strict=True), 2))
    same = [Path(a["path"]).parent == Path(b["path"]).parent for (_, a), (_, b) in pairs]
    expected = roc_auc_score(same, [a @ b for (a, _), (b, _) in pairs])
    assert 0.6 < expected < 0.99
    assert found["metrics"]["roc_auc"] == pytest.approx(expected, abs=2e-3)
    assert found["tables"]["pairs"]["cells"][0][:2] == [30, 75]
    assert (
        "two images of one class"
        in fovea("eval m.fovea --data test --per-class 1", status=1).stderr
    )


def test_strangers_are_unknown():
    write_faces("train", range(6), 12, seed=0)
    write_faces("test", range(9), 5, seed=1)
    found = results("run match/identify --train train --test test -o m.fovea")
    lines = predictions("m.fovea test")
    truth = [Path(line["path"]).parent.name for line in lines]
    right = [
        line["label"] == (name if int(name) < 6 else "unknown")
        for line, name in zip(lines, truth, strict=True)
    ]
    assert found["metrics"]["accuracy"] == pytest.approx(np.mean(right))
    assert np.mean(right[:30]) > 0.75 and np.mean(right[30:]) > 0.5
    assert json.dumps(lines).count('"is_class": false') == json.dumps(lines).count('"unknown"')
