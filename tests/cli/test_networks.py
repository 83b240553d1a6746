"""Pretrained networks, with small random weights in place of downloaded ones."""

import json
import resource
import zipfile
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from helpers import NETWORKS, fovea, needs, results, save, write_graph
from PIL import Image
from support import small_networks as small
from support.network_runs import RGB, export_port, train

RESNET = NETWORKS / "model.safetensors"
BACKENDS = [
    pytest.param("onnx.resnet", "precision: float", marks=needs("onnx")),
    pytest.param("torch.resnet", "device: cpu", marks=needs("torch")),
]


@pytest.mark.parametrize("bottleneck", [False, True])
@pytest.mark.parametrize("node, settings", BACKENDS)
def test_a_resnet_computes_its_definition_without_its_file(node, settings, bottleneck):
    tensors = small.resnet_tensors(bottleneck)
    for layer, block in [("layer4", "layer4.1"), ("layer2.0", "layer2.0"), ("-2", "layer3.1")]:
        Path("w.safetensors").write_bytes(small.safetensors({**tensors, "steps": np.array(3)}))
        assert (
            "embeds w.safetensors"
            in train(node, f"{settings}, weights: w.safetensors, size: 0, layer: {layer}").stderr
        )
        Path("w.safetensors").unlink()
        cells = small.resnet_cells(tensors, RGB, block)
        assert export_port("net.maps:cells.0").ravel() == pytest.approx(cells.ravel(), abs=1e-3)
        assert export_port()[0] == pytest.approx(cells.mean((0, 1)), abs=1e-3)


@needs("onnx")
def test_eight_bits_and_half_floats_stay_close():
    tensors = small.resnet_tensors()
    Path("w.safetensors").write_bytes(
        small.safetensors({k: v.astype(np.float16) for k, v in tensors.items()})
    )
    train("onnx.resnet", "weights: w.safetensors, size: 0")
    ours, exact = export_port("net.features").ravel(), small.resnet_cells(tensors, RGB).ravel()
    assert 1e-4 < np.linalg.norm(ours - exact) / np.linalg.norm(exact) < 0.06


@needs("onnx")
def test_a_cell_sees_exactly_its_receptive_field():
    train("onnx.resnet", f"weights: {RESNET}, size: 0, layer: layer1.0, precision: float")
    x, y, side, _ = export_port("net.features:places")[8 * 24 + 10]
    assert (x, y, side) == (40.5, 32.5, 27)
    before = export_port("net.features")[8 * 24 + 10]
    for margin, is_same in [(13, True), (12, False)]:
        changed = 255 - RGB
        area = np.s_[32 - margin : 33 + margin, 40 - margin : 41 + margin]
        changed[area] = RGB[area]
        save(Image.fromarray(changed), "b.png")
        after = export_port("net.features", "b.png")[8 * 24 + 10]
        assert np.array_equal(after, before) == is_same


@pytest.mark.parametrize("node, settings", BACKENDS)
def test_a_box_is_described_as_its_crop(node, settings):
    grid = "boxes: {use: proposals.grid, in: data.image}"
    train(
        node,
        f"{settings}, weights: {RESNET}, size: 32, context: 0",
        grid,
        inputs="{image: data.image, boxes: boxes}",
    )
    rows, boxes = export_port(), export_port("boxes:corners").round().astype(int)
    x1, y1, x2, y2 = boxes[len(boxes) // 2]
    crop = cv2.resize(RGB[y1:y2, x1:x2], (32, 32), interpolation=cv2.INTER_AREA)
    assert min(x2 - x1, y2 - y1) >= 32
    assert rows[len(boxes) // 2] == pytest.approx(
        small.resnet_cells(small.resnet_tensors(), crop).ravel(), abs=1e-3
    )


@needs("onnx")
@pytest.mark.parametrize("shape", [("n", 3, "h", "w"), (1, 3, 72, 96), (1, 72, 96, 3)])
def test_any_onnx_model_gives_vectors_maps_and_tokens(shape):
    onnx.save(
        small.onnx_model(shape),
        "net.onnx",
        save_as_external_data=True,
        location="net.data",
        size_threshold=1000,
    )
    patches = ((RGB / 255 - small.MEAN) / small.DEVIATION).reshape(9, 8, 12, 8, 3)
    cells = np.einsum("yixjc,ocij->yxo", patches, small.FILTERS).reshape(-1, 5)
    size = 0 if "h" in shape else 224
    assert "net.data" in train("onnx.model", f"weights: net.onnx, size: {size}").stderr
    assert export_port()[0] == pytest.approx(1 + cells.sum(0), rel=1e-3)
    train("onnx.model", f"weights: net.onnx, size: {size}, layer: tokens")
    assert export_port().tolist() == [[1] * 5]
    assert export_port("net.features") == pytest.approx(cells, abs=1e-3)
    train("onnx.model", f"weights: net.onnx, size: {size}, layer: columns")
    assert export_port("net.features") == pytest.approx(cells, abs=1e-3)
    train("onnx.model", f"weights: net.onnx, size: {size}, layer: embedding")
    Path("net.data").unlink()
    assert export_port("net.features") == pytest.approx(cells, abs=1e-3)


def write_timm_checkpoint(**config):
    Path("timm").mkdir(exist_ok=True)
    Path("timm/model.safetensors").write_bytes(RESNET.read_bytes())
    Path("timm/config.json").write_text(json.dumps({"architecture": "resnet18", **config}))


@pytest.mark.parametrize(
    "node, settings", [*BACKENDS, pytest.param("onnx.resnet", "images: 1", marks=needs("onnx"))]
)
def test_a_resnet_uses_the_preprocessing_in_its_config(node, settings):
    mean, deviation = np.array([0.1, 0.2, 0.3]), np.array([0.05, 0.1, 0.15])
    write_timm_checkpoint(
        pretrained_cfg={"mean": list(mean), "std": list(deviation), "input_size": [3, 72, 96]}
    )
    train(node, f"{settings}, weights: timm")
    Path("timm/config.json").unlink()
    expected = small.resnet_cells(small.resnet_tensors(), RGB, mean=mean, deviation=deviation)
    error = export_port("net.features").ravel() - expected.ravel()
    tolerance = 0.06 if settings == "images: 1" else 1e-4
    assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected)


@needs("onnx")
def test_an_explicit_size_overrides_the_config():
    write_timm_checkpoint(pretrained_cfg={"input_size": [3, 64, 64]})
    train("onnx.resnet", "weights: timm, size: 224")
    assert len(export_port("net.features")) == 7 * 7


@needs("onnx")
@pytest.mark.parametrize(
    "config, cause",
    [
        ({"architecture": "resnetblur50"}, "its architecture is resnetblur50"),
        ({"architecture": "resnetaa50"}, "its architecture is resnetaa50"),
        ({"model_args": {"act_layer": "silu"}}, "sets 'act_layer'"),
        ({"pretrained_cfg": {"std": [1, 0, 1]}}, "'deviation' is 0"),
        ({"pretrained_cfg": {"mean": "imagenet"}}, "config.json is invalid"),
    ],
)
def test_a_config_of_another_network_is_rejected(config, cause):
    write_timm_checkpoint(**config)
    assert cause in train("onnx.resnet", "weights: timm", status=1).stderr


@needs("onnx")
def test_a_new_config_file_invalidates_the_cached_fit(monkeypatch):
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    Path("w.safetensors").write_bytes(RESNET.read_bytes())
    assert "config.json" not in train("onnx.resnet", "weights: w.safetensors").stderr
    Path("config.json").write_text('{"architecture": "resnetblur50"}')
    train("onnx.resnet", "weights: w.safetensors", status=1)


@pytest.mark.parametrize("node, settings", BACKENDS)
def test_exhausted_memory_ends_the_run(node, settings):
    """The stem's output takes 16 GB for the large image, and little for the other."""
    tensors = {"conv1.weight": np.ones((4096, 3, 1, 1), np.float32)}
    for part in ["weight", "bias", "running_mean", "running_var"]:
        tensors[f"bn1.{part}"] = np.ones(4096, np.float32)
    Path("w.safetensors").write_bytes(small.safetensors(tensors))
    train(node, f"{settings}, weights: w.safetensors, size: 0, layer: stem")
    save(Image.new("RGB", (2000, 2000)), "in/large.png")
    stderr = fovea(
        "predict m.fovea in --threads 1",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30)),
    ).stderr
    assert "is out of memory" in stderr and "skipped" not in stderr


def without(name):
    return small.safetensors({k: v for k, v in small.resnet_tensors().items() if k != name})


def naming(location):
    model = small.onnx_model()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    return model.SerializeToString()


@needs("onnx")
@pytest.mark.parametrize(
    "node, content, settings, cause",
    [
        ("resnet", lambda: RESNET.read_bytes()[:-9], "", "truncated"),
        ("resnet", lambda: b"<html>Sign in</html>", "", "not a safetensors file"),
        ("resnet", lambda: without("layer2.0.bn1.bias"), "", "layer2.0.bn1.bias"),
        ("resnet", lambda: without("layer2.0.downsample.0.weight"), "", "shortcut of layer2.0"),
        ("resnet", RESNET.read_bytes, "layer: layer5", "no layer 'layer5'. It has stem layer1.0"),
        ("model", RESNET.read_bytes, "", "not an ONNX model"),
        ("model", lambda: small.onnx_model().SerializeToString(), "layer: token", "are tokens"),
        ("model", lambda: small.onnx_model((1, 4, 8, 8)).SerializeToString(), "", "1 x 4 x 8 x 8"),
        ("model", lambda: naming("../secret"), "", "outside its directory"),
        ("model", lambda: naming("gone.data"), "", "gone.data, which is missing"),
    ],
)
def test_wrong_weights_are_explained(node, content, settings, cause):
    Path("weights").write_bytes(content())
    assert cause in train(f"onnx.{node}", f"weights: weights, {settings}", status=1).stderr


@needs("onnx")
def test_an_input_that_does_not_suit_is_explained():
    train("onnx.model", f"weights: {NETWORKS}/small.onnx, size: 4")
    assert (
        "1 x 3 x 4 x 4; does it need another 'size'" in fovea("predict m.fovea in", status=1).stderr
    )


def test_a_missing_plugin_says_how_to_get_it():
    Path("notes").mkdir()
    Path("notes/later.missing").write_text("later.\nInstall it so")
    graph = write_graph(["net: {use: later.net, in: data.image}"])
    assert "Install it so" in fovea("check --plugin-path notes", graph, status=2).stderr


@needs("onnx", "torch")
def test_fine_tuning_changes_the_last_blocks_alone_and_learns(photos):
    command = f"run classify/finetune --set weights={RESNET} -o m.fovea"
    assert (
        results(command, "--train", photos / "train", "--test", photos / "test")["metrics"][
            "accuracy"
        ]
        > 0.9
    )
    names = [name for name in zipfile.ZipFile("m.fovea").namelist() if "states/model/layer" in name]
    assert {name.split("/")[2][:8] for name in names} == {"layer4.0", "layer4.1"}
    tensors = small.resnet_tensors()
    gain = tensors["layer4.1.bn1.weight"] / np.sqrt(tensors["layer4.1.bn1.running_var"] + 1e-5)
    before = tensors["layer4.1.conv1.weight"] * gain[:, None, None, None]
    assert (
        1e-3
        < np.linalg.norm(np.load("m.fovea")["states/model/layer4.1.conv1.weight"] - before)
        / np.linalg.norm(before)
        < 0.5
    )
    assert (
        "'grid: 0'"
        in fovea(
            command, "--set net.grid=1 --test-fraction 0.3 --train", photos / "train", status=1
        ).stderr
    )


@needs("torch")
def test_training_stops_early_on_labels_that_mean_nothing():
    for i in range(60):
        save(
            Image.fromarray(np.random.default_rng(i).integers(0, 256, (28, 28), np.uint8)),
            f"set/{i % 2}/{i}.png",
        )
    command = (
        "train classify/convnet --data set -o m.fovea --set model.epochs=50 "
        "--set model.patience=2 --set model.filters=4"
    )
    fit = results(command)["fits"][-1]
    assert fit["converged"] and int(fit["how"].split()[3]) < 10
