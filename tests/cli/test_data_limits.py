"""Oversized data files are refused from their size or header, before they are read."""

import gzip
import os
import struct
from pathlib import Path

import pytest
from helpers import fovea, save
from PIL import Image
from scenes import write


def write_sparse_file(path, size):
    os.truncate(write(path, ""), size)


@pytest.mark.parametrize(
    "file, command",
    [
        ("set/coco.json", "data set/coco.json"),
        ("set/a.json", "data set"),
        ("set/a.xml", "data set"),
        ("set/a.txt", "data set"),
        ("set/data.yaml", "data set/data.yaml"),
        ("set/table.csv", "data set/table.csv"),
        ("set/batch.bin", "data set/batch.bin"),
        ("found.json", "score --metric coco --truth truth --detections found.json"),
    ],
)
def test_a_file_over_2_gb_is_refused(file, command):
    save(Image.new("L", (4, 4)), "set/a.png")
    write("truth/a.txt", "cat 1 1 4 4")
    write_sparse_file(file, 2_200_000_000)
    expected_message = f"{file}: the file has 2200000000 bytes, and the limit is 2 GB"
    assert expected_message in fovea(command, status=1).stderr


@pytest.mark.parametrize(
    "shape, encode, expected_message",
    [
        ((1, 20_000, 20_000), bytes, "250 megapixels"),
        ((1, 20_000, 20_000), gzip.compress, "250 megapixels"),
        ((1_000_000_000, 1, 1), gzip.compress, "1000000000 items"),
        ((3000, 1000, 1000), gzip.compress, "limit for a gzipped file is 2 GB"),
    ],
)
def test_an_idx_header_over_a_limit_is_refused(shape, encode, expected_message):
    Path("images.idx3").write_bytes(encode(struct.pack(">4I", 0x803, *shape)))
    assert expected_message in fovea("data images.idx3", status=1).stderr
