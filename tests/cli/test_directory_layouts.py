"""Directories that are read as classes, and directories that only look like classes."""

from pathlib import Path

import numpy as np
import pytest
from helpers import fovea, results, save
from PIL import Image
from scenes import write

TRAIN = "train classify/tiny_knn --set model.k=1 -o m.fovea --data set"
TRAIN_DETECTOR = "train detect/template -o m.fovea --data set"


def write_layout(layout):
    """Maps a path pattern to "photo" or "mask", for two images, or a file name to its text."""
    random = np.random.default_rng(0)
    for pattern, content in layout.items():
        if "{}" not in pattern:
            write(Path("set", pattern), content)
            continue
        for index in range(2):
            pixels = random.integers(0, 256, (24, 32), np.uint8)
            if content == "mask":
                pixels = np.zeros_like(pixels)
                pixels[4:12, 4 + index : 20] = 1
            save(Image.fromarray(pixels), Path("set", pattern.format(index)))


def make_photos(*directories):
    return {f"{directory}/{{}}.png": "photo" for directory in directories}


def make_sites(table):
    return {"north/n{}.png": "photo", "south/s{}.png": "photo", "labels.csv": table}


BOX_TABLE = "filename,class,xmin,ymin,xmax,ymax\n0.png,bolt,1,2,9,9\n1.png,nut,3,4,9,9\n"
CVAT_XML = (
    '<annotations><image id="0" name="batch1/0.png" width="32" height="24">'
    '<box label="nut" xtl="1" ytl="2" xbr="9" ybr="9" occluded="0"/></image></annotations>'
)


@pytest.mark.parametrize(
    "layout, expected_message",
    [
        (make_photos("images", "masks"), "images and masks, not classes: images, masks"),
        (make_photos("JPEGImages", "SegmentationClass", "depth"), "images and masks"),
        ({"scans/{}.png": "photo", "outlines/{}.png": "mask"}, "such as set/scans/"),
        (make_photos("a", "b") | {"a/{}_mask.png": "mask"}, "_mask.png"),
        (
            make_photos("cable/test/cut", "screw/test/bent")
            | {"cable/ground_truth/cut/{}_mask.png": "mask"},
            "holds images and their masks",
        ),
        (
            make_photos("train/good", "test/good", "test/crack", "ground_truth/crack"),
            "holds splits, not classes: ground_truth, test, train",
        ),
        (make_photos("train", "test", "rejects"), "such as set/train"),
        (make_photos("seg_train/a", "seg_test/a", "seg_pred"), "holds splits"),
        (make_photos("train2017", "val2017"), "holds splits"),
        (make_photos("train/a", "train/b", "test/a", "test/b", "old", "new"), "holds splits"),
        (make_photos("train/a", "train/b", "unseen/a", "unseen/b"), "holds splits"),
        (make_photos("images"), "no class directories, only images"),
        (make_photos("images_001", "images_002"), "no class directories"),
        (make_photos("images") | {"annotations.csv": BOX_TABLE}, "set/annotations.csv annotates"),
        (make_photos("scans") | {"meta/train.csv": "id,breed\n0,pug\n"}, "train.csv annotates"),
        (make_photos("batch1", "batch2") | {"a.xml": CVAT_XML}, "set/a.xml annotates"),
        (
            make_sites("path,label\nn0.png,cat\nn1.png,dog\ns0.png,cat\ns1.png,dog\n"),
            "set/labels.csv annotates",
        ),
        (make_photos("Pets/cat", "Pets/dog"), "such as set/Pets"),
        (make_photos(".", "small"), "2 images in no class directory"),
    ],
)
def test_other_layouts_are_rejected(layout, expected_message):
    write_layout(layout)
    for command in (TRAIN, TRAIN_DETECTOR):
        assert expected_message in fovea(command, status=1).stderr
    assert not Path("m.fovea").exists()


@pytest.mark.parametrize(
    "layout",
    [
        make_photos("images", "cat", "dog"),
        make_photos("test", "control"),
        make_photos("train", "test", "bus", "car"),
        make_photos("train/steam", "train/diesel", "bus/city", "bus/coach"),
        make_photos("train_station", "test_tube"),
        make_photos("valid/a", "valid/b", "invalid/a", "invalid/b"),
        make_photos("mask", "no_mask"),
        make_photos("label_0", "label_1"),
        make_photos("part1", "part2"),
        make_photos("good/monday", "good/tuesday") | {"log.csv": "file,label\n0.png,0\n"},
        make_photos("cat") | {"README.md": "0.png", "notes.csv": "file,note\n0.png,blurred\n"},
        make_photos("cat", "dog") | {"results.csv": "epoch,a,b,c,d\n0,1,2,3,4\n1,1,2,3,4\n"},
        make_sites("path,label\nn0.png,0\nn1.png,0\ns0.png,1\ns1.png,1\n"),
        make_sites("path,label\nn0.png,north\nn1.png,south\ns0.png,south\ns1.png,north\n"),
    ],
)
def test_class_directories_are_read(layout):
    write_layout(layout)
    expected_classes = {pattern.split("/")[0] for pattern in layout if "{}" in pattern}
    assert set(results("data set")["classes"]) == expected_classes


def test_a_detector_does_not_ignore_a_table_of_boxes():
    write_layout(make_photos("bolt", "nut") | {"boxes.csv": BOX_TABLE})
    fovea(TRAIN)
    assert "set/boxes.csv annotates" in fovea(TRAIN_DETECTOR, status=1).stderr


def test_masks_are_not_yolo_background():
    write_layout(
        {"images/{}.png": "photo", "masks/{}.png": "mask", "labels/0.txt": "0 .5 .5 .2 .2"}
    )
    assert "images and their masks" in fovea("data set", status=1).stderr


def test_any_layout_can_be_predicted(model):
    write_layout(make_photos("images", "masks"))
    assert len(fovea("predict", model, "set").stdout.splitlines()) == 4
