"""The network nodes and the pooling of their cells, beside PyTorch and ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
import timm
import torch
import torchvision
from cpp_kernels import Row
from workloads import fovea, photo_sets, photos, warm_peer_seconds, warm_seconds, write_graph


@cache
def resnet() -> Any:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
    return model.eval().to(memory_format=torch.channels_last)


@cache
def resnet_file(scratch: Path) -> Path:
    torch.onnx.export(resnet(), (torch.zeros(1, 3, 224, 224),), scratch / "net.onnx", verbose=False)
    return scratch / "net.onnx"


def batch_of(image: Any) -> Any:
    small = cv2.resize(image, (224, 224), interpolation=cv2.INTER_AREA)
    return cv2.dnn.blobFromImage(small, 1 / 57, mean=(124, 116, 104), swapRB=True)


def by_pytorch(image: Any) -> Any:
    batch = torch.from_numpy(batch_of(image)).contiguous(memory_format=torch.channels_last)
    with torch.inference_mode():
        return resnet()(batch)


def pooling_inputs(maps: Any, boxes: Any) -> tuple[Any, ...]:
    cells = torch.tensor(maps.array).permute(2, 0, 1)[None].contiguous()
    shares = boxes.array / np.tile(boxes["frame"][:2], 2).astype("f")
    return cells, [torch.tensor(shares * cells.shape[-1])], 3


def measure(data: Path, scratch: Path, times: dict[str, dict[str, float]]) -> list[Row]:
    torch.set_num_threads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(resnet_file(scratch), options)
    nodes = {
        "int8": "onnx.resnet, in: data.image",
        "torch": "torch.resnet, in: data.image",
        "onnx": f"onnx.model, in: data.image, with: {{weights: {resnet_file(scratch)}}}",
        "small": "image.resize, in: data.image, with: {width: 400, height: 400}",
        "grid": "proposals.grid, in: small",
        "pool": "boxes.pool, in: {cells: int8.maps, boxes: grid}, with: {grid: 3, by: max}",
    }
    graph, file = write_graph(scratch / "nets.yaml", nodes, list(nodes)), scratch / "nets.fovea"
    model = fovea.Graph(graph, cache=False).fit(photos(data)[-8:], ["a"] * 8)
    model.save(file)
    rows: list[Row] = []
    for size, all_files in photo_sets(data, scratch).items():
        files = all_files[:24]
        ours = warm_seconds(scratch, file, files)
        images = [(cv2.imread(str(each)),) for each in files]
        runtime = warm_peer_seconds(
            lambda x: session.run(None, {session.get_inputs()[0].name: batch_of(x)}), images
        )
        regions = list(
            map(pooling_inputs, model.outputs(files, "int8.maps"), model.outputs(files, "grid"))
        )
        for name, library, theirs, remark in [
            ("int8", "ONNX Runtime", runtime, "wraps"),
            ("onnx", "ONNX Runtime", runtime, "wraps"),
            ("torch", "PyTorch", warm_peer_seconds(by_pytorch, images), "wraps"),
            ("pool", "torchvision", warm_peer_seconds(torchvision.ops.roi_pool, regions), ""),
        ]:
            node = nodes[name].split(",")[0]
            times.setdefault(node, {})[size] = ours[name]
            rows.append((f"`{node}`, {size}", ours[name], library, theirs, remark))
    return rows
