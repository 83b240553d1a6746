import csv
import io
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import NETWORKS, SOURCE, fovea, needs, predictions, results, save
from PIL import Image
from scenes import CLASSES, scene, voc_xml, write, write_scenes


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    write_scenes(root / "train", range(30))
    write_scenes(root / "test", range(100, 110))
    return root


@pytest.fixture(scope="module")
def detector(scenes):
    fovea("train detect/hog --data", scenes / "train", "-o", scenes / "hog.fovea")
    return scenes / "hog.fovea"


def test_hog_finds_and_counts_the_objects(scenes, detector):
    found = results("eval", detector, "--data", scenes / "test")
    assert found["metrics"] == {"map": 1, "count_error": 0}
    (line,) = predictions(detector, scenes / "test/102.jpg")
    ((name, *corners),) = scene(102)[1]
    assert [box["label"] for box in line["boxes"]] == [name]
    assert line["boxes"][0]["box"] == pytest.approx(corners, abs=6)


def test_the_detector_does_not_depend_on_threads(scenes, detector):
    fovea("train detect/hog --threads 1 -o m.fovea --data", scenes / "train")
    assert Path("m.fovea").read_bytes() == detector.read_bytes()


def test_min_score_changes_what_is_reported_and_not_the_precision(scenes, detector):
    strict = results("eval", detector, "--min-score 100 --data", scenes / "test")["metrics"]
    assert strict == {
        "map": 1,
        "count_error": sum(len(scene(seed)[1]) for seed in range(100, 110)) / 20,
    }
    usual, eager = (
        predictions(detector, scenes / "test", option) for option in ("", "--min-score -5")
    )
    assert sum(len(line["boxes"]) for line in eager) > sum(len(line["boxes"]) for line in usual)


def test_counts_include_zeros_and_odd_images(scenes, detector):
    save(Image.new("L", (1, 1)), "dot.png")
    save(Image.new("L", (900, 30)), "strip.png")
    paths = (scenes / "test/102.jpg", "dot.png strip.png absent.png")
    rows = list(csv.reader(io.StringIO(fovea("predict", detector, *paths, "--counts").stdout)))
    assert [row[1:3] for row in rows] == [CLASSES, ["1", "0"], ["0", "0"], ["0", "0"], ["", ""]]
    boxes = list(csv.DictReader(io.StringIO(fovea("predict", detector, *paths, "--csv").stdout)))
    assert [row["label"] for row in boxes] == ["ring", "", "", ""]


def test_boxes_are_in_the_original_when_it_is_shrunk(scenes, detector):
    picture, ((_, *corners),) = scene(102)
    save(picture.resize((720, 480)), "large.png")
    (line,) = predictions(detector, "large.png --set small.max_width=240")
    assert line["boxes"][0]["box"] == pytest.approx([3 * value for value in corners], abs=18)


def test_pictures_and_videos_are_drawn(scenes, detector):
    picture, ((_, x1, _, _, y2),) = scene(102)
    for folder in "ab":
        save(picture, f"{folder}/same.png")
    video = cv2.VideoWriter("clip.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, picture.size)
    for _ in range(3):
        video.write(np.array(picture))
    video.release()
    lines = predictions(detector, "a clip.avi b --out out --set pictures.format=png")
    assert sorted(os.listdir("out/pictures")) == ["clip.mp4", "same-2.png", "same.png"]
    assert cv2.VideoCapture("out/pictures/clip.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 3
    ys, xs = np.nonzero(
        (np.array(Image.open("out/pictures/same.png")) != np.array(picture)).any(axis=2)
    )
    assert (xs.min(), ys.max()) == pytest.approx((x1, y2), abs=7)
    assert len(lines) == 5


def test_faulty_boxes_do_not_stop_training(scenes):
    write_scenes("set", range(12))
    write(
        "set/000.xml", voc_xml([*scene(0)[1], ("ring", 5, 5, 6, 6), ("ring", 200, 120, 300, 220)])
    )
    done = fovea("run detect/hog --train set --test", scenes / "test")
    assert "000.jpg has a 'ring' of no area" in done.stderr


def test_an_unreadable_image_keeps_its_objects_as_missed(detector):
    write_scenes("set", [102, 108])
    Path("set/108.jpg").write_bytes(b"")
    found = results("eval", detector, "--data set")
    assert (found["skipped"], found["metrics"]["map"]) == (1, 0.5)


def test_the_cells_can_be_swapped(scenes):
    split = ("--train", scenes / "train", "--test", scenes / "test")
    swap = "--set cells.use=descriptor.colour_cells --set model.c=1"
    assert results("run detect/hog", swap, *split)["metrics"]["map"] > 0.8


def test_one_cut_out_is_enough_for_a_template():
    picture, ((_, *corners),) = scene(0, sizes=(50, 51))
    save(picture.crop(corners), "marks/ring/only.png")
    fovea("train detect/template --data marks -o m.fovea")
    other, ((_, *expected),) = scene(6, sizes=(50, 51))
    (line,) = predictions("m.fovea", save(other, "other.png"))
    assert [box["box"] for box in line["boxes"]] == [expected]


def test_regions_with_visual_words(scenes):
    small = "--set words.size=40 --set words.samples=5000"
    found = results(
        "run detect/bovw_regions", small, "--train", scenes / "train", "--test", scenes / "test"
    )
    assert found["metrics"]["map"] > 0.8


def test_faces_agree_with_opencv():
    photo = Path("/usr/share/doc/opencv-doc/examples/data/messi5.jpg")
    if not photo.exists():
        pytest.skip("no opencv-doc")
    save(Image.open(photo).convert("L").resize((1096, 684)), "face.png")
    cascade = cv2.CascadeClassifier(
        "/usr/share/opencv4/haarcascades/haarcascade_frontalface_alt2.xml"
    )
    ((x, y, width, height),) = cascade.detectMultiScale(
        cv2.imread("face.png", 0), 1.1, 4, 0, (24, 24)
    )
    lines = predictions("detect/faces face.png", save(Image.new("L", (1, 1)), "dot.png"))
    assert [[box["box"] for box in line["boxes"]] for line in lines] == [
        [[x, y, x + width, y + height]],
        [],
    ]


def test_people_agree_with_opencv_and_need_no_training():
    picture, _ = scene(1)
    save(picture, "scene.png")
    save(Image.new("L", (20, 20)), "tiny.png")
    all_windows = (
        "--set model.floor=-10 --set nms.overlap=1 --set model.scale_step=2 --min-score -99"
    )
    lines = predictions("detect/people scene.png tiny.png", all_windows)
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    _, expected = hog.detect(cv2.imread("scene.png"), -10, (8, 8), (16, 16))
    assert [box["score"] for box in lines[0]["boxes"]] == pytest.approx(
        sorted(expected.ravel())[::-1], abs=1e-5
    )
    assert ({box["label"] for box in lines[0]["boxes"]}, lines[1]["boxes"]) == ({"person"}, [])


@pytest.mark.parametrize(
    "file", sorted(SOURCE.glob("tests/models/*_detect_*")), ids=lambda file: file.name
)
def test_models_of_earlier_releases_still_detect(scenes, file):
    assert results("eval", file, "--data", scenes / "test")["metrics"]["map"] > 0.8


@needs("onnx", "torch")
@pytest.mark.parametrize(
    "graph, settings",
    [
        ("rcnn", f"net.weights={NETWORKS} net.layer=layer1 net.scales=1"),
        ("rcnn_crops", f"net.weights={NETWORKS} net.layer=layer1 net.size=32"),
        ("rcnn_tuned", f"weights={NETWORKS} frozen=layer2 net.size=32"),
    ],
)
def test_regions_with_network_features(scenes, graph, settings):
    options = [
        f"--set {each}" for each in [*settings.split(), "regions.max_boxes=60", "model.c=100"]
    ]
    found = results(
        f"run detect/{graph}", *options, "--train", scenes / "train", "--test", scenes / "test"
    )
    assert found["metrics"]["map"] > 0.7
