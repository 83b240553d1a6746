"""Encoders for the variants of image formats that Pillow does not write."""

import struct
import zlib

import numpy as np


def composite_on_white(samples):
    """The reference for integer samples whose last channel is straight alpha."""
    white = np.iinfo(samples.dtype).max
    opacity = samples[..., -1:] / white
    return np.rint(samples[..., :-1] * opacity + white * (1 - opacity)).astype(samples.dtype)


def create_samples(channel_count, dtype=np.uint8):
    """Random 20 x 24 samples. The last channel has a row of 0 and a row of the maximum."""
    white = np.iinfo(dtype).max
    samples = np.random.default_rng(0).integers(0, white, (20, 24, channel_count), dtype)
    samples[0, :, -1], samples[1, :, -1] = 0, white
    return samples


def encode_png(samples, extra_chunks=()):
    height, width, channel_count = samples.shape
    color_type = {1: 0, 2: 4, 3: 2, 4: 6}[channel_count]
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in samples)
    chunks = [
        (b"IHDR", struct.pack(">IIBB3x", width, height, 8 * samples.itemsize, color_type)),
        *extra_chunks,
        (b"IDAT", zlib.compress(rows, 1)),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks
    )


def encode_tiff(samples, photometric, extra_samples=(), is_planar=False, tile_side=0, tags=None):
    """An uncompressed little-endian TIFF. `tags` adds or replaces tags by number."""
    height, width, sample_count = samples.shape
    blocks = np.split(samples, sample_count, axis=2) if is_planar else [samples]
    if tile_side:
        padding = [(0, -height % tile_side), (0, -width % tile_side), (0, 0)]
        blocks = [
            np.pad(plane, padding)[y : y + tile_side, x : x + tile_side]
            for plane in blocks
            for y in range(0, height, tile_side)
            for x in range(0, width, tile_side)
        ]
    data = b"".join(block.tobytes() for block in blocks)
    sizes = [block.nbytes for block in blocks]
    offsets = [8 + index * sizes[0] for index in range(len(blocks))]
    fields = {
        256: [width],
        257: [height],
        258: [8 * samples.itemsize] * sample_count,
        262: [photometric],
        277: [sample_count],
        284: [2 if is_planar else 1],
        339: [{"u": 1, "i": 2, "f": 3}[samples.dtype.kind]] * sample_count,
    }
    if tile_side:
        fields |= {322: [tile_side], 323: [tile_side], 324: offsets, 325: sizes}
    else:
        fields |= {273: offsets, 279: sizes}
    if extra_samples:
        fields[338] = extra_samples
    entries = []
    for tag, values in sorted((fields | (tags or {})).items()):
        value_or_offset = values[0] if len(values) == 1 else 8 + len(data)
        entries.append(struct.pack("<HHII", tag, 4, len(values), value_or_offset))
        data += struct.pack(f"<{len(values)}I", *values)
    directory = struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory


def encode_bmp(words, masks):
    """A top-down BMP of 16-bit or 32-bit `words`, with masks for red, green, blue and alpha."""
    height, width = words.shape
    header = struct.pack("<IiiHHI20x4I52x", 108, width, -height, 1, 8 * words.itemsize, 3, *masks)
    return b"BM" + struct.pack("<I4xI", 122 + words.nbytes, 122) + header + words.tobytes()
