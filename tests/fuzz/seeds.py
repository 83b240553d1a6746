"""Writes a folder of samples for each fuzz target. Usage: seeds.py FOLDER"""

import gzip
import json
import struct
import sys
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DIVIDER = b"\n====\n"
SAMPLE = SOURCE / "tests/models/format1_classify_phow.fovea"


def tensors():
    with zipfile.ZipFile(SAMPLE) as model:
        manifest = json.loads(model.read("manifest.json"))
        state = manifest["states"][0]
        record = state["tensors"][0]
        content = model.read(record["entry"])
    manifest["states"] = [state | {"tensors": [record | {"entry": "tensor.npy"}]}]
    index = b"\x91\x92\xa1t\x93\xa1a\x00\x91\x04"
    cached = (bytes(16) + struct.pack("<Q", len(index)) + index).ljust(128, b"\0")
    return [json.dumps(manifest).encode() + DIVIDER + content, cached]


def safetensors():
    header = {"__metadata__": {}}
    for start, dtype in zip([0, 8, 16, 24], ["F32", "F16", "BF16", "I64"], strict=True):
        shape = [1, {"F32": 2, "I64": 1}.get(dtype, 4)]
        header[dtype] = {"dtype": dtype, "shape": shape, "data_offsets": [start, start + 8]}
    text = json.dumps(header).encode()
    return [struct.pack("<Q", len(text)) + text + bytes(32)]


IMAGES = struct.pack(">4I", 0x803, 2, 2, 3) + bytes(range(12))
LABELS = struct.pack(">2I", 0x801, 2) + b"\0\1"
SEEDS = {
    "graph": [file.read_bytes() for file in sorted(SOURCE.glob("graphs/*/*.yaml"))],
    "model": [file.read_bytes() for file in sorted(SOURCE.glob("tests/models/*_classify_*.fovea"))],
    "tensors": tensors(),
    "idx": [IMAGES + DIVIDER + LABELS, gzip.compress(IMAGES) + DIVIDER + gzip.compress(LABELS)],
    "cifar": [b"cat\ndog\n" + DIVIDER + b"\1" + bytes(3072)],
    "csv": [
        b'\xef\xbb\xbfMy set\r\nPath;Label;group\r\n"a b.jpg";cat|dog;1\r\n\r\nx\\y.png;dog;2\r\n',
        b"file,cat,dog\na.jpg,1,0\nb.jpg,0,1\n",
        b"a.jpg\tcat\nb.jpg\tdog\n",
    ],
    "yolo": [
        b"path: .\ntrain: images\nval: [a, b.txt]\nnames: {0: cat, 1: dog}"
        + DIVIDER
        + b"0 .5 .5 .2 .1\n1 0 0 1 0 1 1\n",
        b"kpt_shape: [2, 3]" + DIVIDER + b"0 .5 .5 .2 .1 .5 .5 2 0 0 0\n",
        b"names: [cat]" + DIVIDER + b"big cat 0.9 1 2 30 40\ncat 1 2 3 4 difficult\n",
    ],
    "voc": [
        b"<annotation><size><width>9</width><height>8</height></size><object><name>cat</name>"
        b"<difficult>1</difficult><bndbox><xmin>1.5</xmin><ymin>2</ymin><xmax>5</xmax>"
        b"<ymax>6</ymax></bndbox><part><name>ear</name></part></object></annotation>"
    ],
    "coco": [
        b'{"images":[{"id":1,"file_name":"a.jpg","width":9,"height":8},{"id":"b","file_name":"b"}],'
        b'"categories":[{"id":0,"name":"cat"}],"annotations":[{"id":0,"image_id":1,"category_id":0,'
        b'"bbox":[1,2,3,4],"area":12,"iscrowd":0,"segmentation":[[1,2,3,4,5,6]]}]}'
        + DIVIDER
        + b'[{"image_id":1,"category_id":0,"bbox":[1,2,3,4],"score":0.5}]',
        b'{"imageWidth":9,"imageHeight":8,"shapes":[{"label":"cat","shape_type":"circle",'
        b'"points":[[1,2],[3,4]]}]}',
    ],
    "safetensors": safetensors(),
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1], target)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    (folder / "sample.fovea").write_bytes(SAMPLE.read_bytes())
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
