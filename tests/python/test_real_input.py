"""Untidy input gives what its tidy twin gives, and bad input one message, through every door."""

import json
import shutil
import struct
import warnings
from pathlib import Path

import fovea
import helpers
import numpy as np
import pytest
from helpers import predictions, results, save, stripes
from PIL import Image
from scenes import scene, voc_xml, write

NAMES = {"diagonal": "10", "horizontal": "2", "vertical": "<b>猫 é"}


def write_twins():
    """The same pixels in each kind of file, among clutter, and three files that cannot be read."""
    turned = Image.Exif()
    turned[0x112] = 6
    for angle, name in NAMES.items():
        pictures = [stripes(angle, seed) for seed in range(8)]
        odd = [Image.new("L", size, len(name)) for size in [(1, 1), (900, 90)]]
        deep = Image.fromarray(np.array(pictures[5], np.uint16) * 16 + 8)
        save(pictures[6].rotate(90, expand=True), f"untidy/{name}/6.jpg", exif=turned)
        pictures[6] = Image.open(f"untidy/{name}/6.jpg").rotate(-90, expand=True)
        for i, picture in enumerate(pictures + odd):
            save(picture, f"tidy/{name}/{i}.png")
        for file, picture, options in [
            ("0.BMP", pictures[0], {}),
            ("1.png", pictures[1].convert("P"), {}),
            ("2.png", pictures[2].convert("RGBA"), {}),
            ("3.jpg", pictures[3], {"format": "WEBP", "lossless": True}),
            ("4 more/deep er.pgm", pictures[4], {}),
            ("5.tif", deep, {}),
            ("8.png", odd[0], {}),
            ("9.png", odd[1], {}),
        ]:
            save(picture, f"untidy/{name}/{file}", **options)
        Path(f"untidy/{name}/7.png").symlink_to(Path(f"tidy/{name}/7.png").resolve())
        Path(f"untidy/{name}/loop").symlink_to("..")
    for clutter in [".DS_Store", "2/._0.jpg", "__MACOSX/0.jpg", "2/Thumbs.db", "LICENSE.txt"]:
        write(f"untidy/{clutter}", "x")
    Path("untidy/empty").mkdir()
    jpeg = Path("untidy/2/6.jpg").read_bytes()
    size_at = jpeg.index(b"\xff\xc0") + 5
    Path("untidy/2/x_half.jpg").write_bytes(jpeg[: len(jpeg) // 2])
    Path("untidy/2/x_huge.jpg").write_bytes(
        jpeg[:size_at] + struct.pack(">2H", 30000, 30000) + jpeg[size_at + 4 :]
    )
    save(odd[1], "untidy/2/x_pages.tif", save_all=True, append_images=odd)


def quietly(work, *arguments):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        return work(*arguments), "\n".join(str(each.message) for each in said)


@pytest.mark.parametrize("data", ["untidy", "untidy.csv"])
def test_images_in_folders_or_a_table(data):
    write_twins()
    files = sorted(
        str(file) for file in Path("untidy").glob("[12<]*/**/[0-9dx]*.*") if "loop" not in str(file)
    )
    rows = "".join(
        f'"{file.replace("/", chr(92))}";"{file.split("/")[1]}"\r\n\r\n' for file in files
    )
    Path("untidy.csv").write_bytes(f"\ufeffMy photos\r\nPath;Label\r\n{rows}".encode())
    graph = "classify/hog_svm"
    tidy = results("run", graph, "--train tidy --test tidy -o tidy.fovea")
    expected = [line["label"] for line in predictions("tidy.fovea tidy")]
    right = round(tidy["metrics"]["accuracy"] * 30)
    assert right >= 24

    model, said = quietly(fovea.Graph(graph).fit, data)
    assert all(cause in said for cause in ["cut short", "250 megapixels", "3 pages"])
    assert results("train", graph, "-o m.fovea --data", data)["skipped"] == 3
    for found in [
        results("run", graph, "--train", data, "--test", data),
        results("tune", graph, "--folds 2 --data", data, "--test", data),
        results("eval m.fovea --out out --data", data),
        quietly(model.evaluate, data)[0],
    ]:
        assert (found["items"], found["skipped"], found["seen_in_training"]) == (33, 3, 30)
        assert found["metrics"]["accuracy"] == pytest.approx(right / 33)
    assert "<b>猫" not in Path("out/report.html").read_text()
    assert [line["label"] for line in predictions("m.fovea", data) if "label" in line] == expected
    assert [each.label for each in quietly(model.predict_all, data)[0] if each.label] == expected
    explained = helpers.fovea("explain m.fovea --steps 1 --json", data).stdout.splitlines()
    assert [json.loads(line)["label"] for line in explained] == expected
    summary = results("data", data)
    assert (summary["skipped"], list(summary["classes"])) == (3, list(NAMES.values()))
    for command in [
        f"train {graph} -o m.fovea --data",
        "eval m.fovea --data",
        "predict m.fovea",
        "data",
    ]:
        assert "x_half.jpg" in helpers.fovea(command, data, "--strict", status=1).stderr
    with pytest.raises(fovea.Error, match="x_half.jpg"):
        fovea.load("m.fovea", strict=True).predict_all(data)


def untidy_voc(scenes):
    for stem, boxes in scenes.items():
        swapped = [(name, c - 1, d - 1, a + 1, b + 1) for name, a, b, c, d in boxes]
        write(
            f"set/{stem}.xml",
            voc_xml(swapped, "<filename>x.png</filename><size><width>0</width></size>"),
        )
    save(Image.new("L", (9, 9)), "set/unlabelled.png")
    return "set"


def untidy_coco(scenes):
    ids = {"ring": 0, "wedge": 7, "unused": 9}
    return write(
        "set/truth.json",
        {
            "images": [{"id": stem, "file_name": f"{stem}.png"} for stem in scenes],
            "categories": [{"id": number, "name": name} for name, number in ids.items()],
            "annotations": [
                {"id": 0, "image_id": stem, "category_id": ids[name], "bbox": [a, b, c - a, d - b]}
                for stem, boxes in scenes.items()
                for name, a, b, c, d in boxes
            ],
        },
    )


def untidy_yolo(scenes):
    for stem, boxes in scenes.items():
        polygons = [
            f"{int(name == 'wedge')} {a / 240} {b / 160} {c / 240} {b / 160} "
            f"{c / 240} {d / 160}\r\n"
            for name, a, b, c, d in boxes
        ]
        if boxes:
            write(f"set/{stem}.txt", "".join(polygons))
    write("set/orphan.txt", "0 0.5 0.5 0.1 0.1")
    write("set/classes.txt", "\ufeffring\r\nwedge\r\n")
    return "set"


@pytest.mark.parametrize("untidy", [untidy_voc, untidy_coco, untidy_yolo])
def test_boxes(untidy):
    scenes = {f"{seed:02}": scene(seed)[1] for seed in range(12)} | {"plain": []}
    for stem, boxes in scenes.items():
        picture = scene(int(stem))[0] if boxes else Image.new("RGB", (240, 160))
        save(picture, f"set/{stem}.png")
        save(picture, f"tidy/{stem}.png")
        write(f"tidy/{stem}.xml", voc_xml(boxes))
    data, graph = untidy(scenes), "detect/hog"
    expected = results("run", graph, "--train tidy --test tidy")["metrics"]["map"]
    assert expected > 0.9
    model, _ = quietly(fovea.Graph(graph).fit, data)
    results("train", graph, "-o m.fovea --data", data)
    for found in [
        results("run", graph, "--train", data, "--test", data),
        results("tune", graph, "--folds 2 --data", data, "--test", data),
        results("eval m.fovea --out out --data", data),
        results("score --metric voc12 --detections out/detections.json --truth", data),
        quietly(model.evaluate, data)[0],
    ]:
        assert (found["items"], found["metrics"]["map"]) == (13, pytest.approx(expected))
    assert sum(own["boxes"] for own in results("data", data)["classes"].values()) == 24


def same_message(command, work, status):
    with pytest.raises(fovea.UsageError if status == 2 else fovea.Error) as raised:
        work()
    assert helpers.fovea(command, status=status).stderr.endswith(f"{raised.value}\n")
    return str(raised.value)


@pytest.mark.parametrize(
    "nodes, cause",
    [
        (
            "  a: {use: image.resise, in: data}\n",
            "graph.yaml:4:12: no plugin has a node 'image.resise'; did you mean",
        ),
        ("  a: {use: image.resize, in: data, with: {width: -1, width: x}}\n", "graph.yaml:4:"),
        ("  a: {use: image.blur, in: b}\n  b: {use: image.blur, in: a}\n", "cycle"),
        ("  a: {use: graph.yaml}\n", "itself"),
        ("  a: " + "[" * 40 + "]" * 40, "32"),
        ("#" * 2**20, "1 MB"),
    ],
    ids=range(6),
)
def test_graph_mistakes(nodes, cause):
    write("graph.yaml", "\ufefffovea: 1\r\nnodes:\r\n  data: {use: dataset}\r\n" + nodes)
    for command in [
        "check",
        "draw",
        "run --train . --test .",
        "train --data . -o m.fovea",
        "tune --data .",
        "predict",
    ]:
        call = f"{command} graph.yaml" + " ." * (command == "predict")
        assert cause in same_message(call, lambda: fovea.Graph("graph.yaml"), 2)


def test_a_damaged_model(model):
    Path("half.fovea").write_bytes(model.read_bytes()[:5000])
    for call in [
        "check half.fovea",
        "eval half.fovea --data .",
        "predict half.fovea .",
        "explain half.fovea .",
    ]:
        assert "cut short" in same_message(call, lambda: fovea.load("half.fovea"), 1)


@pytest.mark.parametrize(
    "graph, counts, cause",
    [
        ("classify/hog_svm", {"vertical": 3}, "at least 2"),
        ("classify/phow", {"vertical": 1, "diagonal": 1}, "for 600 clusters"),
    ],
)
def test_too_few_examples(graph, counts, cause):
    for name, count in counts.items():
        for seed in range(count):
            save(stripes(name, seed, (30, 30)), f"set/{name}/{seed}.png")
    for call in [
        "train -o m.fovea --data set",
        "run --train set --test set",
        "tune --data set --validation set",
    ]:
        assert cause in same_message(f"{call} {graph}", lambda: fovea.Graph(graph).fit("set"), 1)
    assert "folds" in helpers.fovea("tune --folds 5 --data set", graph, status=1).stderr


def test_imbalance_and_a_class_of_one_image(photos):
    shutil.copytree(photos / "train/vertical", "set/vertical")
    for seed in range(92):
        save(stripes("vertical", seed), f"set/vertical/more{seed}.png")
    save(stripes("horizontal"), "set/horizontal/only.png")
    found = results("run classify/hog_svm --train set --test-fraction 0.3 -o m.fovea")
    assert found["metrics"]["accuracy"] == 1
    for model in [fovea.load("m.fovea"), fovea.Graph("classify/hog_svm").fit("set")]:
        assert model.predict(stripes("horizontal")).label == "horizontal"
