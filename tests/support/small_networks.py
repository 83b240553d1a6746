"""Small networks with random weights, as files, and what they should compute."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def resnet_tensors(bottleneck=False):
    """Two blocks in each of four stages, of 8 to 32 channels."""
    random = np.random.default_rng(0)
    tensors = {}

    def add(name, normalisation, outputs, inputs, side):
        shape = (outputs, inputs, side, side)
        tensors[f"{name}.weight"] = random.normal(0, (inputs * side * side) ** -0.5, shape)
        for part in ["weight", "running_var"]:
            tensors[f"{normalisation}.{part}"] = random.uniform(0.5, 1.5, outputs)
        for part in ["bias", "running_mean"]:
            tensors[f"{normalisation}.{part}"] = random.normal(0, 0.1, outputs)

    add("conv1", "bn1", 8, 3, 7)
    channels = 8
    for stage in range(1, 5):
        for block in [f"layer{stage}.0", f"layer{stage}.1"]:
            width = 8 * stage
            basic = [(width, channels, 3), (width, width, 3)]
            shapes = [(6, channels, 1), (6, 6, 3), (width, 6, 1)] if bottleneck else basic
            for i, shape in enumerate(shapes, 1):
                add(f"{block}.conv{i}", f"{block}.bn{i}", *shape)
            if width != channels:
                add(f"{block}.downsample.0", f"{block}.downsample.1", width, channels, 1)
            channels = width
    return {name: values.astype(np.float32) for name, values in tensors.items()}


def safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        dtype = {"float32": "F32", "float16": "F16", "int64": "I64"}[values.dtype.name]
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += values.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def windows(x, side, stride, fill=0):
    padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1))[
        ::stride, ::stride
    ]


def resnet_cells(tensors, rgb, last="layer4.1", mean=MEAN, deviation=DEVIATION):
    """The plain definition, on height x width x channels."""

    def layer(x, name, normalisation, stride):
        weights = tensors[f"{name}.weight"]
        x = np.einsum("yxcij,ocij->yxo", windows(x, weights.shape[2], stride), weights)
        gain, bias, mean, variance = (
            tensors[f"{normalisation}.{part}"]
            for part in ["weight", "bias", "running_mean", "running_var"]
        )
        return (x - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = np.maximum(layer((rgb / 255 - mean) / deviation, "conv1", "bn1", 2), 0)
    x = windows(x, 3, 2, -np.inf).max((3, 4))
    for block in [f"layer{stage}.{i}" for stage in range(1, 5) for i in range(2)]:
        stride = 2 if f"{block}.downsample.0.weight" in tensors else 1
        strides = [1, stride, 1] if f"{block}.conv3.weight" in tensors else [stride, 1]
        y = x
        for i, step in enumerate(strides, 1):
            y = layer(y if i == 1 else np.maximum(y, 0), f"{block}.conv{i}", f"{block}.bn{i}", step)
        if stride == 2:
            x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = np.maximum(x + y, 0)
        if block == last:
            return x
    raise KeyError(last)


FILTERS = np.random.default_rng(0).normal(size=(5, 3, 8, 8)).astype(np.float32)


def onnx_model(shape=("n", 3, "h", "w")):
    """Patches of 8 pixels as 'map', then as 'tokens' behind a token of ones, then their 'sum'."""
    constants = {
        "filters": FILTERS,
        "flat": np.array([1, 5, -1]),
        "first": np.ones((1, 1, 5), np.float32),
        "axes": np.array([1]),
    }
    nodes = [
        helper.make_node(
            "Transpose", ["x"], ["planes"], perm=[0, 3, 1, 2] if shape[-1] == 3 else [0, 1, 2, 3]
        ),
        helper.make_node("Conv", ["planes", "filters"], ["map"], "embedding", strides=[8, 8]),
        helper.make_node("Reshape", ["map", "flat"], ["columns"]),
        helper.make_node("Transpose", ["columns"], ["patches"], perm=[0, 2, 1]),
        helper.make_node("Concat", ["first", "patches"], ["tokens"], axis=1),
        helper.make_node("ReduceSum", ["tokens", "axes"], ["sum"], keepdims=0),
    ]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)]
        for name, sizes in [("x", shape), ("sum", [1, 5])]
    ]
    graph = helper.make_graph(
        nodes, "small", *ends, [numpy_helper.from_array(v, k) for k, v in constants.items()]
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def write_all(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "model.safetensors").write_bytes(safetensors(resnet_tensors()))
    onnx.save(onnx_model(), str(Path(folder, "small.onnx")))


if __name__ == "__main__":
    write_all(sys.argv[1])
