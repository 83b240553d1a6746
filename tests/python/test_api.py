import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import fovea
import helpers
import numpy as np
import pytest
from helpers import ANGLES, TEST_PLUGINS, stripes, write_graph
from image_files import composite_on_white, create_samples, encode_png
from PIL import Image
from scenes import scene


def listed(folder):
    paths = sorted(folder.glob("*/*"))
    return paths, [path.parent.name for path in paths]


@pytest.fixture
def identity():
    return fovea.load(write_graph([], "{image: data}"))


def test_it_gives_what_the_command_line_gives(photos, model):
    graph = fovea.Graph("classify/phow", {"words.size": 30})
    for data in [(photos / "train",), listed(photos / "train")]:
        graph.fit(*data).save("m.fovea")
        assert Path("m.fovea").read_bytes() == model.read_bytes()
    loaded = fovea.load(model)
    expected = helpers.results("eval", model, "--data", photos / "test")
    assert loaded.evaluate(photos / "test") | {"seconds": 0} == expected | {"seconds": 0}
    lines = helpers.predictions(model, photos / "test")
    for line, together in zip(lines, loaded.predict_all(photos / "test"), strict=True):
        for each in [
            together,
            loaded.predict(line["path"]),
            loaded.predict(cv2.imread(line["path"])),
        ]:
            assert (each.label, each.score) == (line["label"], pytest.approx(line["score"]))


def test_arrays_with_labels_or_boxes(photos):
    paths, labels = listed(photos / "train")
    model = fovea.Graph("classify/hog_svm").fit(
        np.stack([cv2.imread(str(path)) for path in paths]), labels
    )
    assert model.evaluate(photos / "test")["metrics"]["accuracy"] == 1
    pictures, objects = zip(*map(scene, range(20)), strict=True)
    boxes = [[(*corners, name) for name, *corners in own] for own in objects]
    detector = fovea.Graph("detect/hog").fit(pictures, boxes=boxes)
    picture, ((name, *corners),) = scene(102)
    (found,) = detector.predict(picture).boxes
    assert (found.label, found.box) == (name, pytest.approx(corners, abs=6))


def test_arrays_are_not_copied_and_any_layout_works(identity):
    colour = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
    (same,) = identity.outputs([colour], "data")
    assert np.shares_memory(same.array, colour) and not same.array.flags.writeable
    alpha = np.dstack([colour, colour[..., 0]])
    for given, expected in [
        (colour[::2, ::-1], colour[::2, ::-1]),
        (np.asfortranarray(colour), colour),
        (alpha, composite_on_white(alpha)),
        (colour.astype(">u2"), colour),
        (colour / 255, np.float32(colour / 255)),
        (Image.fromarray(colour), colour[..., ::-1]),
    ]:
        assert np.array_equal(identity.outputs([given], "data")[0].array, expected)


def test_arrays_and_pillow_images_are_composited_like_files(identity):
    def get_pixels(image):
        return identity.outputs([image], "data")[0].array

    for dtype in (np.uint8, np.uint16):
        samples = create_samples(4, dtype)
        assert np.array_equal(get_pixels(samples), composite_on_white(samples))
    assert np.allclose(get_pixels(samples / 65535), composite_on_white(samples) / 65535, atol=1e-5)

    Image.fromarray(create_samples(4)).quantize(16).save("palette.png")
    for channel_count in (2, 4):
        Path(f"alpha{channel_count}.png").write_bytes(encode_png(create_samples(channel_count)))
    for index, samples in enumerate(
        [create_samples(1), create_samples(3), create_samples(1, np.uint16)]
    ):
        key_chunk = (b"tRNS", samples[5, 5].astype(">u2").tobytes())
        Path(f"key{index}.png").write_bytes(encode_png(samples, [key_chunk]))
    for file in Path().glob("*.png"):
        np.testing.assert_array_equal(
            get_pixels(Image.open(file)), get_pixels(file), file.name, strict=True
        )


def test_a_function_node_may_reuse_its_output_array():
    buffer = np.zeros((1, 1), np.float32)

    @fovea.node("my.first_pixel", inputs={"image": "image"}, outputs={"vectors": "vectors"})
    def get_first_pixel(image):
        buffer[:] = image[0, 0]
        return buffer

    graph = write_graph(["first: {use: my.first_pixel, in: data}"], "{vectors: first}")
    images = [np.full((5, 5), value, np.uint8) for value in (1, 2, 3)]
    assert fovea.load(graph, threads=1).transform(images, "first").tolist() == [[1], [2], [3]]


@pytest.mark.parametrize(
    "image, error, cause",
    [
        (np.zeros((5, 5), int), TypeError, "not int64"),
        (np.zeros((3, 50, 50), np.uint8), ValueError, r"not \(3, 50, 50\)"),
        (np.zeros((0, 5), np.uint8), ValueError, "height x width"),
        (np.full((5, 5), np.nan), ValueError, "not finite"),
        (np.full((5, 5), 200.0), ValueError, "0 to 1, not from 200"),
        (None, TypeError, "not NoneType"),
        ("absent.jpg", fovea.Error, "absent.jpg: cannot read"),
        (".", fovea.UsageError, "predict_all"),
    ],
)
def test_a_wrong_image_is_explained(identity, image, error, cause):
    with pytest.raises(error, match=cause):
        identity.predict(image)


def test_wrong_calls_are_explained(photos, identity):
    graph = fovea.Graph("classify/hog_svm")
    with pytest.raises(ValueError, match="24 images and 2 labels"):
        graph.fit(listed(photos / "train")[0], ["a", "b"])
    with pytest.raises(ValueError, match="single image in a list"):
        identity.predict_all(np.zeros((9, 9, 3), np.uint8))
    with pytest.raises(fovea.UsageError, match="has to be fitted"):
        fovea.load("classify/hog_svm")
    with pytest.raises(fovea.Error, match="found no images"):
        graph.fit([], [])
    Path("notes.txt").write_text("mine")
    with pytest.raises(fovea.UsageError, match="will not be overwritten"):
        identity.save("notes.txt")


def test_nodes_are_functions(model):
    image = np.array(stripes("vertical"))
    features = fovea.Node("descriptor.dense_sift", step=3, bin_sizes=[4, 6, 8, 10])(image)
    assert np.array_equal(features.array, fovea.load(model).outputs([image], "sift")[0].array)
    roots = fovea.Node("descriptor.root")(features=features)
    assert np.linalg.norm(roots["descriptors"], axis=1) == pytest.approx(1, abs=1e-5)
    assert fovea.Node("vector.normalise")([3, 4]).array.tolist() == [pytest.approx([0.6, 0.8])]
    with pytest.raises(fovea.UsageError, match="whole number"):
        fovea.Node("descriptor.hog", cell_size=0)


def test_functions_are_nodes_and_are_never_cached(photos, monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    blind = []

    @fovea.node("my.slopes", inputs={"image": "image"}, outputs={"vectors": "vectors"})
    def slopes(image, gaps=(1,), scale=1.0):
        if image.shape[0] == 1:
            raise ValueError("too flat")
        time.sleep(0.01)
        grey = image.mean(axis=2) * (not blind)
        return [
            scale * np.abs(np.diff(grey[::gap, ::gap], axis=axis)).mean()
            for gap in gaps
            for axis in (0, 1)
        ]

    graph = fovea.Graph(
        "classify/hog_svm",
        {"hog.use": "my.slopes", "hog.gaps": [2, 3], "hog.scale": 0.1, "model.c": 10},
    )
    model = graph.fit(photos / "train")
    assert model.transform(photos / "test", "hog").shape == (12, 4)
    assert model.evaluate(photos / "test")["metrics"]["accuracy"] == 1
    blind.append(True)
    assert model.evaluate(photos / "test")["metrics"]["accuracy"] == 1 / 3
    assert graph.fit(photos / "train").training["from_cache"] == ["depth"]
    with pytest.raises(fovea.Error, match="'hog' failed: ValueError: too flat"):
        fovea.Graph(
            "classify/hog_svm", {"hog.use": "my.slopes", "small.height": 1}, strict=True
        ).fit(photos / "train")


def test_an_image_from_a_function_keeps_its_place():
    @fovea.node("my.halve", inputs={"image": "image"}, outputs={"image": "image"})
    def halve(image):
        return image[::2, ::2]

    nodes = [
        "half: {use: my.halve, in: data}",
        "boxes: {use: proposals.grid, in: half, with: {sizes: [10], aspects: [1]}}",
    ]
    (found,) = (
        fovea.load(write_graph(nodes, "{boxes: boxes}")).predict(np.zeros((20, 20), np.uint8)).boxes
    )
    assert found.box == (0, 0, 20, 20)


def test_models_pickle_and_serve_threads(photos, model):
    loaded = pickle.loads(pickle.dumps(fovea.load(model)))
    paths, labels = listed(photos / "test")
    with ThreadPoolExecutor(4) as pool:
        assert [each.label for each in pool.map(loaded.predict, paths)] == labels
    assert pickle.loads(pickle.dumps(fovea.Graph("classify/hog_svm"))).fit(
        photos / "train"
    ).classes == list(ANGLES)


def test_ctrl_c_stops_a_job_that_has_released_the_gil():
    graph = write_graph(
        ["slow: {use: test.faulty, in: data, with: {width: 5, fault: stall}}"], "{image: slow}"
    )
    model = fovea.load(graph, plugin_paths=[TEST_PLUGINS])
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict_all([np.zeros((5, 5), np.uint8)])
    assert model.predict_all([np.zeros((6, 6), np.uint8)])[0].error is None
