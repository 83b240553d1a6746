"""Each format must give the same boxes: those that score a perfect 1 at every IoU."""

import json
import os
from pathlib import Path

import pytest
from helpers import fovea, results, save
from PIL import Image
from scenes import CLASSES, scene, voc_xml, write

SCENES = {f"s{seed}": scene(seed) for seed in range(3)}
OBJECTS = [(stem, *box) for stem, (_, boxes) in SCENES.items() for box in boxes]


def images(folder):
    for stem, (picture, _) in SCENES.items():
        save(picture, f"{folder}/{stem}.jpg")


def each(folder, suffix, content):
    for stem, (_, boxes) in SCENES.items():
        write(f"{folder}/{stem}{suffix}", content(boxes))


def yolo(boxes):
    return "".join(
        f"{CLASSES.index(n)} {(a + c) / 480} {(b + d) / 320} {(c - a) / 240} {(d - b) / 160}\r\n"
        for n, a, b, c, d in boxes
    )


def voc_layout():
    images("set/JPEGImages")
    each("set/Annotations", ".xml", voc_xml)
    write("set/Annotations/unlisted.xml", voc_xml([("ring", 0, 0, 9, 9)]))
    return write("set/ImageSets/Main/val.txt", "\ufeffs0\r\ns1  1\r\n\r\ns2.jpg")


def voc_as_tools_write_it():
    images("set")
    part = "<part><name>eye</name><bndbox><xmin>1</xmin></bndbox></part>"
    each(
        "set",
        ".xml",
        lambda boxes: (
            "<annotation><filename>wrong.png</filename><size><width>0</width></size>"
            + "".join(
                f"<object>{part}<bndbox><ymax>{b + 1}.0</ymax><xmax> {a + 1} </xmax>"
                f"<ymin>{d}</ymin><xmin>{c}</xmin></bndbox><name>{n}</name></object>"
                for n, a, b, c, d in boxes
            )
            + "</annotation>"
        ),
    )
    return Path("set")


def coco():
    images("set/val2017")
    ids = {"ring": 0, "wedge": 7}
    return write(
        "set/annotations/instances_val2017.json",
        {
            "images": [{"id": f"id-{stem}", "file_name": f"{stem}.jpg"} for stem in SCENES],
            "categories": [
                {"id": 3, "name": "ring"},
                *({"name": n, "id": i} for n, i in ids.items()),
            ],
            "annotations": [
                {
                    "id": 0,
                    "image_id": f"id-{s}",
                    "category_id": ids[n],
                    "bbox": [c, b, a - c, d - b],
                }
                for s, n, a, b, c, d in OBJECTS
            ],
        },
    )


def yolo_with_a_list_of_names():
    images("set/images/val")
    each("set/labels/val", ".txt", yolo)
    return write("set/data.yaml", "train: images/train\nval: images/val\nnames: [ring, wedge]")


def yolo_with_a_map_and_polygons():
    images("set/valid/images")
    each(
        "set/valid/labels",
        ".txt",
        lambda boxes: "\n".join(
            f"{CLASSES.index(n)} {a / 240} {b / 160} {c / 240} {b / 160} {c / 240} {d / 160}"
            for n, a, b, c, d in boxes
        ),
    )
    return write("set/data.yaml", "val: ../valid/images\nnames:\n  1: wedge\n  0: ring")


def yolo_with_classes_txt():
    images("set")
    each("set", ".txt", yolo)
    write("set/classes.txt", "ring\nwedge\n")
    return Path("set")


def write_yolo_pose_labels(visibility):
    """Two keypoints inside each box."""

    def format_row(box):
        row = yolo([box]).strip()
        x, y = map(float, row.split()[1:3])
        return f"{row} {x - 0.01} {y} {visibility} {x} {y + 0.01} {visibility}\n"

    images("set/images")
    each("set/labels", ".txt", lambda boxes: "".join(map(format_row, boxes)))
    write("set/classes.txt", "ring\nwedge\n")
    return Path("set")


def write_yolo_pose_with_kpt_shape():
    write_yolo_pose_labels("")
    return write("set/data.yaml", "val: images\nnames: [ring, wedge]\nkpt_shape: [2, 2]")


def write_yolo_pose_with_visibility():
    return write_yolo_pose_labels("2")


def write_yolo_pose_without_visibility():
    return write_yolo_pose_labels("")


def write_voc_at_twice_the_size():
    images("set")
    size = "<size><width>480</width><height>320</height></size>"
    each(
        "set",
        ".xml",
        lambda boxes: voc_xml([(name, *(2 * v for v in box)) for name, *box in boxes], size),
    )
    return Path("set")


def write_coco_at_half_the_size():
    path = coco()
    truth = json.loads(path.read_text())
    for image in truth["images"]:
        image.update(width=120, height=80)
    for annotation in truth["annotations"]:
        annotation["bbox"] = [value / 2 for value in annotation["bbox"]]
    return write(path, truth)


def labelme():
    images("set")

    def shape(name, a, b, c, d):
        if name == "ring":
            return {
                "label": name,
                "shape_type": "circle",
                "points": [[(a + c) / 2, (b + d) / 2], [c, (b + d) / 2]],
            }
        return {"label": name, "shape_type": "rectangle", "points": [[c, d], [a, b]]}

    each(
        "set", ".json", lambda boxes: {"imageData": None, "shapes": [shape(*box) for box in boxes]}
    )
    return Path("set")


def text_files():
    images("set/images")
    each(
        "set/truth",
        ".txt",
        lambda boxes: "\n".join(f"{n} {a + 1} {b + 1}\t{c} {d}" for n, a, b, c, d in boxes),
    )
    return Path("set/truth")


def score(truth, *options, **expected):
    found = [
        {"image_id": s, "category_id": n, "bbox": [a, b, c - a, d - b], "score": 1}
        for s, n, a, b, c, d in OBJECTS
    ]
    return fovea(
        "score --metric coco --json --truth",
        truth,
        "--detections",
        write("found.json", found),
        *options,
        **expected,
    )


@pytest.mark.parametrize(
    "make",
    [
        voc_layout,
        voc_as_tools_write_it,
        coco,
        yolo_with_a_list_of_names,
        yolo_with_a_map_and_polygons,
        yolo_with_classes_txt,
        write_yolo_pose_with_kpt_shape,
        write_yolo_pose_with_visibility,
        write_yolo_pose_without_visibility,
        write_voc_at_twice_the_size,
        write_coco_at_half_the_size,
        labelme,
        text_files,
    ],
)
def test_every_format_gives_the_same_boxes(make):
    path = make()
    assert json.loads(score(path).stdout)["metrics"]["ap"] == pytest.approx(1, abs=1e-12)
    found = results("run detect/proposals --test", path)
    assert (found["items"], found["skipped"], found["metrics"]["recall"]) == (3, 0, 1)


def test_missing_halves_are_named():
    folder = voc_as_tools_write_it()
    os.remove("set/s0.xml")
    write("set/s1.xml", "<annotation/>")
    write("set/lost.xml", voc_xml([]))
    done = fovea("run detect/proposals --json --test", folder)
    assert (
        "no label file: 1 (set/s0.jpg)" in done.stderr
        and "no image: 1 (set/lost.xml)" in done.stderr
    )
    assert json.loads(done.stdout)["items"] == 2


def test_an_image_may_be_named_like_a_list():
    folder = yolo_with_classes_txt()
    for suffix in (".jpg", ".txt"):
        os.rename(f"set/s0{suffix}", f"set/test{suffix}")
    write("set/train.txt", "s1.jpg")
    cells = results("run detect/proposals --test", folder)["tables"]["per_class"]["cells"]
    assert sum(row[0] for row in cells) == len(OBJECTS)


def test_a_yolo_image_without_labels_is_background():
    config = yolo_with_a_list_of_names()
    os.rename("set/labels/val/s0.txt", "set/labels/val/lost.txt")
    done = score(config)
    assert "lost.txt" in done.stderr
    assert json.loads(done.stdout)["items"] == 3
    assert (
        "images/train, which does not exist"
        in fovea("train detect/hog -o m.fovea --data", config, status=1).stderr
    )


@pytest.mark.parametrize(
    "make, file, old, new, message",
    [
        (
            voc_layout,
            "set/Annotations/s1.xml",
            "</xmin>",
            "px</xmin>",
            "s1.xml:2: <xmin> must be a number",
        ),
        (
            voc_layout,
            "set/Annotations/s1.xml",
            "</annotation>",
            "",
            "s1.xml:3: this is not valid XML",
        ),
        (voc_layout, "set/ImageSets/Main/val.txt", "s1", "s9", "val.txt:2: there is no image"),
        (
            coco,
            "set/annotations/instances_val2017.json",
            '"bbox": [',
            '"bbox": [1, ',
            "annotations[0]: 'bbox' has 5",
        ),
        (
            coco,
            "set/annotations/instances_val2017.json",
            '"category_id": 7',
            '"category_id": 8',
            "annotations[1]: 'categories' has no id 8",
        ),
        (coco, "set/annotations/instances_val2017.json", "]}]}", "]", "instances_val2017.json: "),
        (
            yolo_with_classes_txt,
            "set/s1.txt",
            "1 0.",
            "2 0.",
            "s1.txt:1: the 2 class names have no number 2",
        ),
        (yolo_with_classes_txt, "set/s1.txt", " 0.", " 0,", "s1.txt:1: expected"),
        (
            write_yolo_pose_with_kpt_shape,
            "set/data.yaml",
            "[2, 2]",
            "[2, 3]",
            "s0.txt:1: the row has 9 numbers; expected a class, a box and 6 keypoint values",
        ),
        (labelme, "set/s1.json", '"points"', '"dots"', "s1.json: shapes[0]: it needs"),
        (
            text_files,
            "set/truth/s1.txt",
            "ring ",
            "ring 0.9 ",
            "s1.txt:2: expected 'class x1 y1 x2 y2'",
        ),
    ],
)
def test_a_malformed_file_is_named_with_its_place(make, file, old, new, message):
    path = make()
    write(file, Path(file).read_text().replace(old, new))
    assert message in score(path, status=1).stderr


def test_boxes_drawn_on_an_unturned_photo_are_refused():
    folder = voc_as_tools_write_it()
    exif = Image.Exif()
    exif[0x112] = 6
    save(SCENES["s0"][0], "set/s0.jpg", exif=exif)
    write(
        "set/s0.xml",
        voc_xml(SCENES["s0"][1], "<size><width>240</width><height>160</height></size>"),
    )
    (skipped,) = results("run detect/proposals --test", folder)["skipped_files"]
    assert "EXIF rotation" in skipped["reason"]


@pytest.mark.parametrize(
    "size, expected_reason",
    [((240, 240), "aspect ratios differ"), ((160, 240), "aspect ratios"), ((3, 2), "outside")],
)
def test_boxes_that_cannot_be_rescaled_skip_the_image(size, expected_reason):
    directory = voc_as_tools_write_it()
    element = "<size><width>{}</width><height>{}</height></size>".format(*size)
    write("set/s0.xml", voc_xml(SCENES["s0"][1], element))
    write("set/s1.xml", voc_xml([], element))
    (skipped,) = results("data", directory)["skipped_files"]
    assert skipped["path"] == "set/s0.jpg" and expected_reason in skipped["reason"]


def test_an_object_without_a_box_is_not_background():
    directory = voc_as_tools_write_it()
    write("set/s0.xml", "<annotation>\n<object><name>ring</name></object></annotation>")
    done = fovea("data --json", directory)
    assert "set/s0.xml:2" in done.stderr
    assert json.loads(done.stdout)["items"] == 2


def test_an_image_labeled_in_another_format_is_not_yolo_background():
    directory = yolo_with_classes_txt()
    os.remove("set/s0.txt")
    write("set/s0.xml", voc_xml(SCENES["s0"][1]))
    assert "but it has set/s0.xml" in fovea("data", directory, status=1).stderr


def test_objects_of_an_unreadable_yolo_image_count_as_missed():
    config = yolo_with_a_list_of_names()
    write("set/images/val/s0.jpg", "")
    assert json.loads(score(config).stdout)["metrics"]["ap"] < 1


def test_ids_are_written_back_unchanged():
    truth = coco()
    found = results("run detect/template --out out --train", truth, "--test", truth)
    written = json.loads(Path("out/detections.json").read_text())
    assert {entry["image_id"] for entry in written} == {f"id-{stem}" for stem in SCENES}
    assert {entry["category_id"] for entry in written} == {0, 7}
    scored = results("score --metric voc12 --detections out/detections.json --truth", truth)
    assert scored["metrics"]["map"] == found["metrics"]["map"] > 0
