import csv
import gzip
import io
import json
import os
import shutil
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ANGLES, fovea, predictions, results, save, stripes, write_graph, write_video
from PIL import Image, ImageOps


def decoded(path, *options):
    fovea("predict", write_graph([]), Path(path), "--export data --out out", *options)
    return np.load("out/data.npy")[0].squeeze()


@pytest.fixture
def colour():
    return Image.merge("RGB", [stripes(name, size=(40, 24)) for name in ANGLES])


@pytest.mark.parametrize(
    "kind, mode",
    [
        ("JPEG", "L"),
        ("JPEG", "RGB"),
        ("JPEG", "CMYK"),
        ("PNG", "P"),
        ("PNG", "RGBA"),
        ("BMP", "RGB"),
        ("TIFF", "RGB"),
        ("TIFF", "P"),
        ("TIFF", "L"),
        ("WEBP", "RGB"),
        ("PPM", "L"),
    ],
)
def test_images_are_read_by_content(colour, kind, mode):
    file = save(colour.convert(mode), "picture.PNG", format=kind)
    expected = np.array(Image.open(file).convert("L" if mode == "L" else "RGB"), int)
    found = decoded(file)
    assert np.abs((found if mode == "L" else found[..., ::-1]) - expected).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(colour, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = save(colour, "photo.jpg", exif=exif)
    assert np.array_equal(decoded(file)[..., ::-1], ImageOps.exif_transpose(Image.open(file)))


def test_a_reduced_photo_keeps_its_coordinates():
    exif = Image.Exif()
    exif[0x112] = 6
    file = save(stripes("diagonal", size=(403, 200)), "photo.jpg", exif=exif, quality=95)
    whole, reduced = decoded(file), decoded(file, "--set data.reduce_to=50")
    assert (whole.shape, reduced.shape) == ((403, 200), (101, 50))
    assert np.abs(whole[:400].reshape(100, 4, 50, 4).mean(axis=(1, 3)) - reduced[:100]).mean() < 2
    grid = "grid: {use: proposals.grid, in: data, with: {sizes: [50], aspects: [1], stride: 9}}"
    (line,) = predictions(write_graph([grid], "{boxes: grid}"), file, "--set data.reduce_to=50")
    assert line["boxes"][0]["box"] == pytest.approx([0, 101.5, 200, 301.5], abs=0.5)


def test_a_tiff_of_several_pages_needs_a_choice(colour):
    save(colour, "pages.tif", save_all=True, append_images=[stripes("vertical")])
    done = fovea("predict", write_graph([], "{image: data}"), "pages.tif", status=1)
    assert "has 2 pages" in done.stderr
    assert np.array_equal(decoded("pages.tif", "--set data.page=2"), stripes("vertical"))


def test_twelve_bit_copies_score_like_their_originals(photos, model):
    for path in photos.glob("*/*/*.jpg"):
        deep = np.array(Image.open(path).convert("L"), np.uint16) * 16
        save(Image.fromarray(deep), path.relative_to(photos).with_suffix(".png"))
    found = results("run classify/phow --set words.size=30 --train train --test test")
    assert found["metrics"] == results("eval", model, "--data", photos / "test")["metrics"]


def test_unreadable_images_are_named_and_count_as_wrong(photos, model):
    shutil.copytree(photos / "test", "test")
    jpeg = Path("test/vertical/0.jpg").read_bytes()
    png = save(stripes("vertical"), "whole.png").read_bytes()
    huge_header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    size_at = jpeg.index(b"\xff\xc0") + 5
    broken = {
        "empty.jpg": (b"", "empty"),
        "half.jpg": (jpeg[: len(jpeg) // 2], "cut short"),
        "half.png": (png[: len(png) // 2], "truncated"),
        "huge.jpg": (jpeg[:size_at] + b"\x7f\xff" * 2 + jpeg[size_at + 4 :], "250 megapixels"),
        "huge.png": (
            png[:12] + huge_header + struct.pack(">I", zlib.crc32(huge_header)) + png[33:],
            "250 megapixels",
        ),
        "text.jpg": (b"<html>", "not JPEG"),
    }
    for name, (content, _) in broken.items():
        Path("test/vertical", name).write_bytes(content)

    done = fovea("eval", model, "--data test --json")
    found = json.loads(done.stdout)
    assert (found["items"], found["skipped"], found["metrics"]["accuracy"]) == (18, 6, 12 / 18)
    for entry, (name, (_, cause)) in zip(found["skipped_files"], broken.items(), strict=True):
        assert cause in entry["reason"]
        assert f"skipped test/vertical/{name}" in done.stderr
    assert "empty.jpg" in fovea("eval", model, "--data test --strict", status=1).stderr
    assert (
        "every image failed" in fovea("predict", model, "test/vertical/half.jpg", status=1).stderr
    )


def test_blank_tiny_and_long_images_get_a_prediction(model):
    for size in [(1, 1), (9, 300), (64, 64), (3000, 40)]:
        save(Image.new("RGB", size), f"odd/{size[0]}.png")
    assert [np.isfinite(line["score"]) for line in predictions(model, "odd")] == [True] * 4


def test_clutter_is_neither_image_nor_class(photos, model):
    shutil.copytree(photos / "test", "test")
    jpeg = Path("test/vertical/0.jpg").read_bytes()
    for name in [
        "vertical/._0.jpg",
        "__MACOSX/0.jpg",
        ".ipynb_checkpoints/0.jpg",
        ".DS_Store",
        "vertical/Thumbs.db",
        "LICENSE.txt",
        "notes/README.md",
    ]:
        Path("test", name).parent.mkdir(exist_ok=True)
        Path("test", name).write_bytes(jpeg)
    os.renames("test/vertical/1.jpg", "test/vertical/nested/no suffix")
    os.symlink("..", "test/vertical/loop")
    os.symlink("../..", "test/vertical/wider loop")
    os.renames("test/diagonal", ".elsewhere")
    os.symlink("../.elsewhere", "test/diagonal")
    done = fovea("eval", model, "--data test --json")
    found = json.loads(done.stdout)
    assert (found["items"], found["metrics"]["accuracy"], done.stderr) == (12, 1, "")


def test_classes_match_by_name(photos, model):
    shutil.copytree(photos / "test/vertical", "test/vertical")
    shutil.copytree(photos / "test/diagonal", "test/10")
    done = fovea("eval", model, "--data test --json")
    assert "is wrong: 10" in done.stderr
    assert json.loads(done.stdout)["metrics"]["mean_class_accuracy"] == 0.5


def test_folders_of_the_wrong_shape_are_explained(photos):
    train = "train classify/hog_svm -o m.fovea --data"
    assert "holds splits, not classes" in fovea(train, photos, status=1).stderr
    assert "have no labels" in fovea(train, photos / "test/vertical", status=1).stderr
    shutil.copytree(photos / "test/vertical", "one/vertical")
    assert "at least 2" in fovea(train, "one", status=1).stderr


def test_names_stay_text(photos):
    names = ['=1+1, "猫"', "<b>é\nx", os.fsdecode(b"caf\xe9")]
    for old, new in zip(ANGLES, names, strict=True):
        shutil.copytree(photos / "train" / old, Path("set", new))
    fovea("train classify/hog_svm --data set -o m.fovea")
    assert results("eval m.fovea --data set")["metrics"]["accuracy"] == 1
    assert {line["label"] for line in predictions("m.fovea set")} == set(names)
    rows = csv.DictReader(io.StringIO(fovea("predict m.fovea set --csv").stdout))
    assert {row["label"] for row in rows} == {"'" + names[0], names[1], "caf\ufffd"}
    assert len(fovea("predict m.fovea set").stdout.splitlines()) == 24


def test_idx_files_plain_or_gzipped():
    pixels = b"".join(stripes(name, i, (28, 20)).tobytes() for i in range(6) for name in ANGLES)
    images = struct.pack(">4I", 0x803, 18, 20, 28) + pixels
    Path("t-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    call = "run classify/hog_svm --train t-images-idx3-ubyte.gz --test-fraction 0.3"
    assert "found no labels" in fovea(call, status=1).stderr
    Path("t-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 18) + bytes([2, 10, 1] * 6))
    found = results(call)
    assert (found["metrics"]["accuracy"], found["tables"]["per_class"]["rows"]) == (
        1,
        ["1", "10", "2"],
    )
    assert np.array_equal(decoded("t-images-idx3-ubyte.gz"), stripes("diagonal", 0, (28, 20)))
    Path("t-images-idx3-ubyte.gz").write_bytes(images[:-1])
    assert "cut short" in fovea(call, status=1).stderr


def test_a_file_list_as_people_save_it(model):
    for name in ANGLES:
        save(stripes(name), f"set/my photos/{name}.jpg")
    Path("set/list.txt").write_text(
        '\ufeffmy photos\\vertical.jpg \r\n\r\n# a note\r\n"my photos/diagonal.jpg"\r\n'
        "set/my photos/horizontal.jpg\r\nabsent.jpg"
    )
    labels = [line.get("label") for line in predictions(model, "set/list.txt")]
    assert labels == ["vertical", "diagonal", "horizontal", None]


def test_a_video_is_read_and_written_in_order():
    names = [list(ANGLES)[i * i % 7 % 3] for i in range(60)]
    write_video("clip.avi", names)
    graph = write_graph(["copy: {use: video.write, in: data, with: {format: avi}}"])
    lines = predictions(graph, "clip.avi --out out")
    assert [line["frame"] for line in lines] == list(range(60))
    assert os.listdir("out") == ["copy.avi"]
    original, copy = cv2.VideoCapture("clip.avi"), cv2.VideoCapture("out/copy.avi")
    for _ in names:
        assert cv2.absdiff(original.read()[1], copy.read()[1]).mean() < 10
    assert not copy.read()[0]


def test_frames_are_classified_and_a_broken_video_is_named(model):
    write_video("clip.avi", list(ANGLES))
    Path("broken.mp4").write_text("no video")
    lines = predictions(model, "broken.mp4 clip.avi")
    assert [line.get("label") for line in lines] == [None, *ANGLES]


def test_exports_say_where_each_image_lies(photos, model):
    save(stripes("vertical", size=(50, 60)), "small.png")
    paths = [photos / "test/vertical/0.jpg", Path("absent.jpg"), Path("small.png")]
    lines = predictions(
        model,
        *paths,
        "--all-scores --out out --export model --export sift:places --export data.image",
    )
    scores = [list(line["scores"].values()) for line in lines if "scores" in line]
    assert np.array_equal(np.load("out/model.npy"), np.float32(scores))

    def last_item(name):
        row = list(csv.DictReader(Path(f"out/{name}.csv").read_text().splitlines()))[-1]
        assert row["path"] == "small.png"
        shape = [int(size) for size in row["shape"].split("x")]
        return np.load(f"out/{name}.npy")[int(row["start"]) : int(row["stop"])].reshape(shape)

    assert np.array_equal(last_item("data.image")[..., 0], Image.open("small.png"))
    assert list(last_item("sift.places")[0]) == [15.5, 15.5, 16, 0]
    assert (
        "did you mean 'sift'"
        in fovea("predict", model, "x --out out --export sitf", status=2).stderr
    )
