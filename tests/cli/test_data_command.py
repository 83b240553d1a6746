import shutil
from pathlib import Path

from helpers import fovea, results, save
from PIL import Image
from scenes import voc_xml, write, write_scenes


def test_class_folders(photos):
    shutil.copytree(photos / "test", "set")
    shutil.copy("set/vertical/0.jpg", "set/diagonal/copy.jpg")
    save(Image.new("I;16", (500, 2)), "set/vertical/deep.png")
    Path("set/horizontal/1.jpg").write_bytes(b"")
    found = results("data set")
    assert (found["format"], found["items"], found["pixels"]) == (
        "folders",
        14,
        {"8-bit colour": 12, "16-bit grey": 1},
    )
    assert {name: own["images"] for name, own in found["classes"].items()} == {
        "diagonal": 5,
        "horizontal": 4,
        "vertical": 5,
    }
    assert found["sizes"]["image_width"] == {"least": 96, "median": 96, "most": 500}
    assert [each["path"] for each in found["skipped_files"]] == ["set/horizontal/1.jpg"]
    assert found["duplicates"] == [
        {"paths": ["set/diagonal/copy.jpg", "set/vertical/0.jpg"], "labels_differ": True}
    ]
    assert "copy.jpg = set/vertical/0.jpg, with different labels" in fovea("data set").stdout


def test_faulty_boxes():
    write_scenes("set", [0, 3])
    boxes = [(5, 5, 6, 30), (300, 5, 320, 30), (200, 120, 300, 150), (9, 9, 40, 40), (9, 9, 40, 40)]
    write("set/000.xml", voc_xml([("ring", *box) for box in boxes]))
    found = results("data set")
    assert (found["format"], found["classes"]["ring"]) == ("PASCAL VOC", {"images": 1, "boxes": 5})
    faults = [box["fault"] for box in found["faulty_boxes"]]
    assert faults == ["no area", "outside the image", "partly outside the image", "repeated"]


def test_loose_and_unreadable_images(photos):
    assert results("data", photos / "test/vertical")["unlabelled"] == 4
    write("bad/a.jpg", "text")
    assert "no image in bad can be read" in fovea("data bad", status=1).stderr
