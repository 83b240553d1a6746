"""onnx.model: what reaches the runtime, newer schemas, layouts and preprocessing."""

import ctypes
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import fovea, needs
from onnx import TensorProto, helper, numpy_helper
from support import small_networks as small
from support.network_runs import RGB, export_port, train

pytestmark = needs("onnx")

PIXELS = (RGB / 255 - small.MEAN) / small.DEVIATION
PRIVATE_VALUES = np.array([11, 22, 33], np.float32).reshape(1, 3, 1, 1)


def make_model(nodes, shape=(1, 3, 72, 96), constants=None, opset=13, ir_version=8):
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in (constants or {}).items()],
    )
    domains = {node.domain for node in nodes} - {""}
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(name, 1) for name in domains)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def make_identity_model(**options):
    return make_model([helper.make_node("Identity", ["x"], ["y"])], **options)


def add_field(proto, number, payload):
    """Adds a length-delimited field, which the installed schema need not know."""

    def encode_varint(value):
        if value < 128:
            return bytes([value])
        return bytes([value & 127 | 128]) + encode_varint(value >> 7)

    proto.MergeFromString(encode_varint(number << 3 | 2) + encode_varint(len(payload)) + payload)


def make_tensor(values, location=None):
    tensor = numpy_helper.from_array(values, "offsets")
    if location:
        onnx.external_data_helper.set_external_data(tensor, location)
        tensor.ClearField("raw_data")
    return tensor


def make_function_model(*default_tensors):
    """Adds to the input the default attribute of each overload of a function (IR 9 and 10)."""
    names = ["x", *(f"sum{index}" for index in range(1, len(default_tensors))), "y"]
    calls, functions = [], []
    for index, tensor in enumerate(default_tensors):
        constant = helper.make_node("Constant", [], ["offsets"])
        constant.attribute.add(name="value", ref_attr_name="shift", type=onnx.AttributeProto.TENSOR)
        body = [constant, helper.make_node("Add", ["a", "offsets"], ["b"])]
        opsets = [helper.make_opsetid("", 18)]
        functions.append(helper.make_function("local", "Shift", ["a"], ["b"], body, opsets))
        calls.append(helper.make_node("Shift", [names[index]], [names[index + 1]], domain="local"))
        add_field(functions[-1], 11, helper.make_attribute("shift", tensor).SerializeToString())
        add_field(functions[-1], 13, b"overload%d" % index)
        add_field(calls[-1], 8, b"overload%d" % index)
    model = make_model(calls, opset=18, ir_version=10)
    model.functions.extend(functions)
    return model


def train_model(model, settings="weights: net.onnx", status=0):
    Path("net.onnx").write_bytes(model.SerializeToString())
    return train("onnx.model", settings, status=status).stderr


def replace_embedded_network(model):
    """Rewrites m.fovea with valid checksums, as the author of a hostile file would."""
    content = model.SerializeToString()
    compute_hash = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    compute_hash.restype, compute_hash.argtypes = (
        ctypes.c_uint64,
        [ctypes.c_char_p, ctypes.c_size_t],
    )
    with zipfile.ZipFile("m.fovea") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    (record,) = (each for each in manifest["states"][0]["tensors"] if each["name"] == "model")
    record.update(shape=[len(content)], xxh3=f"{compute_hash(content, len(content)):016x}")
    header = entries[record["entry"]].split(b"\n")[0]
    new_header = re.sub(rb"\(\d+,\)", b"(%d,)" % len(content), header).rstrip()
    entries[record["entry"]] = new_header.ljust(len(header)) + b"\n" + content
    entries["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile("m.fovea", "w") as archive:
        for name, entry in entries.items():
            archive.writestr(name, entry)


def test_a_saved_model_cannot_read_a_file_through_a_newer_field():
    Path("private.bin").write_bytes(PRIVATE_VALUES.tobytes())
    train_model(make_identity_model())
    replace_embedded_network(make_function_model(make_tensor(PRIVATE_VALUES)))
    assert export_port()[0] == pytest.approx(PIXELS.mean((0, 1)) + [11, 22, 33], abs=1e-2)
    replace_embedded_network(make_function_model(make_tensor(PRIVATE_VALUES, "private.bin")))
    assert "names another file" in fovea("predict m.fovea in", status=1).stderr


def test_external_data_in_a_newer_field_is_confined_and_embedded():
    Path("private.bin").write_bytes(PRIVATE_VALUES.tobytes())
    Path("net").mkdir()
    onnx.save(make_function_model(make_tensor(PRIVATE_VALUES, "private.bin")), "net/net.onnx")
    assert "which is missing" in train("onnx.model", "weights: net/net.onnx", status=1).stderr
    Path("net/private.bin").symlink_to("../private.bin")
    assert "outside its directory" in train("onnx.model", "weights: net/net.onnx", status=1).stderr
    Path("private.bin").replace("net/private.bin")
    assert "embeds net/private.bin" in train("onnx.model", "weights: net/net.onnx").stderr
    Path("net/private.bin").unlink()
    assert export_port()[0] == pytest.approx(PIXELS.mean((0, 1)) + [11, 22, 33], abs=1e-2)


def test_unknown_fields_and_metadata_are_removed():
    model = make_model(
        [helper.make_node("Add", ["x", "offsets"], ["y"])], constants={"offsets": PRIVATE_VALUES}
    )
    graph = model.graph
    for proto in [model, graph, graph.node[0], graph.initializer[0], graph.input[0].type]:
        add_field(proto, 99, make_tensor(PRIVATE_VALUES, "private.bin").SerializeToString())
    helper.set_model_props(model, {"ort_config": "private.bin"})
    model.producer_name = "ORTM"
    assert model.SerializeToString()[4:8] == b"ORTM"
    train_model(model)
    embedded_bytes = np.load("m.fovea")["states/net/model"].tobytes()
    assert b"private.bin" not in embedded_bytes and b"ORTM" not in embedded_bytes
    replace_embedded_network(model)
    assert export_port()[0] == pytest.approx(PIXELS.mean((0, 1)) + [11, 22, 33], abs=1e-2)


@pytest.mark.parametrize(
    "operator, domain, attributes",
    [
        ("EPContext", "com.microsoft", {"ep_cache_context": "private.bin", "embed_mode": 0}),
        ("StringNormalizer", "", {"locale": "private.bin"}),
        ("ATen", "org.pytorch.aten", {"operator": "from_file"}),
    ],
)
def test_an_operator_that_can_name_a_file_is_rejected(operator, domain, attributes):
    model = make_model([helper.make_node(operator, ["x"], ["y"], domain=domain, **attributes)])
    assert f"operator '{operator}'" in train_model(model, status=1)
    train_model(make_identity_model())
    replace_embedded_network(model)
    assert f"operator '{operator}'" in fovea("predict m.fovea in", status=1).stderr


def test_function_overloads_keep_their_own_defaults():
    train_model(make_function_model(make_tensor(PRIVATE_VALUES), make_tensor(PRIVATE_VALUES * 2)))
    assert export_port()[0] == pytest.approx(PIXELS.mean((0, 1)) + [33, 66, 99], abs=1e-2)


@pytest.mark.parametrize("ir_version, opset", [(10, 20), (14, 29)])
def test_models_of_current_exporters_load(ir_version, opset):
    nodes = [
        helper.make_node("Conv", ["x", "filters"], ["map"], strides=[8, 8]),
        helper.make_node("ReduceMean", ["map", "axes"], ["y"], keepdims=0),
    ]
    constants = {"filters": small.FILTERS, "axes": np.array([2, 3])}
    model = make_model(nodes, constants=constants, opset=opset, ir_version=ir_version)
    annotation = onnx.StringStringEntryProto(key="namespace", value="net").SerializeToString()
    add_field(model.graph, 16, annotation)
    add_field(model.graph.node[0], 9, annotation)
    onnx.save(model, "net.onnx", save_as_external_data=True, location="net.onnx.data")
    train("onnx.model", "weights: net.onnx")
    expected = np.einsum("yixjc,ocij->o", PIXELS.reshape(9, 8, 12, 8, 3), small.FILTERS) / (9 * 12)
    assert export_port()[0] == pytest.approx(expected, abs=1e-3)


def test_a_later_opset_is_rejected():
    assert "opset 99; expected at most" in train_model(make_identity_model(opset=99), status=1)


@pytest.mark.parametrize(
    "side_length, last_operator, settings",
    [
        (56, "Relu", ""),
        (40, "Relu", ""),  # 5 x 5 cells of 5 channels
        (56, "Einsum", ""),  # hides the layout
        ("side", "Einsum", "size: 40"),
    ],
)
def test_a_channels_last_layer_of_a_channels_first_model(side_length, last_operator, settings):
    attributes = {"equation": "abcd->abcd"} if last_operator == "Einsum" else {}
    nodes = [
        helper.make_node("Conv", ["x", "filters"], ["map"], strides=[8, 8]),
        helper.make_node("Transpose", ["map"], ["cells"], perm=[0, 2, 3, 1]),
        helper.make_node(last_operator, ["cells"], ["y"], **attributes),
    ]
    model = make_model(nodes, (1, 3, side_length, side_length), {"filters": small.FILTERS})
    train_model(model, f"weights: net.onnx, layer: map, {settings}")
    expected = export_port("net.features")
    train_model(model, f"weights: net.onnx, {settings}")
    expected = np.maximum(expected, 0) if last_operator == "Relu" else expected
    assert export_port()[0] == pytest.approx(expected.mean(0), abs=1e-3)


@pytest.mark.parametrize(
    "config, settings, expected",
    [
        ({"image_mean": [0.5] * 3, "image_std": [0.25] * 3}, "", (RGB / 255 - 0.5) / 0.25),
        ({"image_mean": 0.5, "do_normalize": False}, "", RGB / 255),
        ({"image_mean": 100, "image_std": 50, "do_rescale": False}, "", (RGB - 100.0) / 50),
        ({"do_flip_channel_order": True}, "", RGB[..., ::-1] / 255),
        (
            {"image_mean": 0.5, "image_std": 0.25},
            "mean: [0.485, 0.456, 0.406]",
            (RGB / 255 - small.MEAN) / 0.25,
        ),
    ],
)
def test_the_preprocessor_config_applies_unless_overridden(config, settings, expected):
    Path("repository/onnx").mkdir(parents=True)
    onnx.save(make_identity_model(shape=(1, 3, "h", "w")), "repository/onnx/model.onnx")
    sizes = {"size": {"shortest_edge": 256}, "crop_size": {"height": 72, "width": 96}}
    config_file = Path("repository/preprocessor_config.json")
    config_file.write_text(json.dumps({**sizes, **config}))
    train("onnx.model", f"weights: repository, {settings}")
    config_file.unlink()
    np.testing.assert_allclose(export_port("net.features"), expected.reshape(-1, 3), atol=1e-4)
