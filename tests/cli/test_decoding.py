"""The pixel values of each image format, and the resources that decoding takes."""

import contextlib
import io
import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import FOVEA, fovea, results, save, stripes, words, write_graph
from image_files import composite_on_white, create_samples, encode_bmp, encode_png, encode_tiff
from PIL import Image, ImageOps
from scenes import voc_xml

GRAY, GRAY_ALPHA, RGB, RGBA = (create_samples(count) for count in (1, 2, 3, 4))
GRAY_16, GRAY_ALPHA_16, RGB_16, RGBA_16 = (
    create_samples(count, np.uint16) for count in (1, 2, 3, 4)
)
MIN_IS_WHITE, MIN_IS_BLACK, TIFF_RGB, TIFF_CMYK = 0, 1, 2, 5
UNSPECIFIED, ASSOCIATED, UNASSOCIATED = 0, 1, 2

skip_if_sanitized = pytest.mark.skipif(
    b"__asan_init" in FOVEA.read_bytes(), reason="AddressSanitizer manages the address space"
)


def encode(image, file_format, **options):
    output = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(output, file_format, **options)
    return output.getvalue()


def decode(content):
    """Returns height x width x channels, in the order RGB."""
    Path("image.png").write_bytes(content)
    fovea("predict", write_graph([]), "image.png --export data --out out")
    return np.load("out/data.npy")[0][..., ::-1]


def get_decoding_error(content):
    Path("image.png").write_bytes(content)
    return fovea("predict", write_graph([], "{image: data}"), "image.png", status=1).stderr


def create_alpha_cases():
    """Yields the name, the file content and the expected pixels."""
    for samples in (GRAY_ALPHA, RGBA, GRAY_ALPHA_16, RGBA_16):
        name = f"{samples.shape[2]}x{samples.dtype}"
        expected = composite_on_white(samples)
        yield f"png-{name}", encode_png(samples), expected
        photometric = TIFF_RGB if samples.shape[2] == 4 else MIN_IS_BLACK
        yield f"tiff-{name}", encode_tiff(samples, photometric, [UNASSOCIATED]), expected
        premultiplied = samples.copy()
        premultiplied[..., :-1] = expected - ~samples[..., -1:]
        content = encode_tiff(premultiplied, photometric, [ASSOCIATED])
        yield f"tiff-associated-{name}", content, expected

    for samples in (GRAY, RGB, GRAY_16, RGB_16):
        key = samples[5, 5]
        is_key = (samples == key).all(axis=2, keepdims=True)
        yield (
            f"png-trns-{samples.shape[2]}x{samples.dtype}",
            encode_png(samples, [(b"tRNS", key.astype(">u2").tobytes())]),
            np.where(is_key, np.iinfo(samples.dtype).max, samples),
        )

    palette_image = Image.fromarray(RGBA).quantize(16)
    expected = composite_on_white(np.array(palette_image.convert("RGBA")))
    yield "png-palette", encode(palette_image, "PNG"), expected
    palette_image = Image.fromarray(RGB).quantize(16).convert("PA")
    palette_image.putalpha(Image.fromarray(GRAY[..., 0]))
    expected = composite_on_white(np.array(palette_image.convert("RGBA")))
    yield "tiff-palette", encode(palette_image, "TIFF"), expected

    expected = composite_on_white(RGBA)
    yield "tiff-tiled-planar", encode_tiff(RGBA, TIFF_RGB, [UNASSOCIATED], True, 16), expected
    yield "tiff-without-tag", encode_tiff(RGBA, TIFF_RGB), expected
    yield "tiff-fourth-band", encode_tiff(RGBA, TIFF_RGB, [UNSPECIFIED]), RGBA[..., :3]
    yield "webp", encode(RGBA, "WEBP", lossless=True), expected
    yield "jpeg2000", encode(RGBA, "JPEG2000"), expected
    yield "jpeg2000-gray", encode(GRAY_ALPHA, "JPEG2000"), composite_on_white(GRAY_ALPHA)
    yield "bmp", encode(RGBA, "BMP"), expected
    bmp_words = RGBA.view("<u4")[..., 0]
    yield "bmp-masks", encode_bmp(bmp_words, [0xFF, 0xFF00, 0xFF0000, 0xFF000000]), expected
    yield "bmp-no-alpha-mask", encode_bmp(bmp_words, [0xFF, 0xFF00, 0xFF0000, 0]), RGBA[..., :3]
    yield "bmp-zero-alpha", encode(RGBA * np.uint8([1, 1, 1, 0]), "BMP"), RGBA[..., :3]
    nibbles = RGBA >> 4
    yield (
        "bmp-16-bit",
        encode_bmp(nibbles @ np.uint16([1, 16, 256, 4096]), [0xF, 0xF0, 0xF00, 0xF000]),
        composite_on_white(nibbles * 17),
    )


def create_opaque_cases():
    yield "tiff-min-is-white-16", encode_tiff(GRAY_16, MIN_IS_WHITE), ~GRAY_16
    yield "tiff-min-is-white-8", encode_tiff(GRAY, MIN_IS_WHITE), ~GRAY
    yield "tiff-tiled", encode_tiff(RGB_16, TIFF_RGB, tile_side=16), RGB_16
    yield "tiff-planar", encode_tiff(RGB_16, TIFF_RGB, is_planar=True), RGB_16
    for dtype in (np.int16, np.uint32, np.float16, np.float64):
        samples = GRAY.astype(dtype) << 24 if dtype == np.uint32 else GRAY.astype(dtype) - 99
        yield f"tiff-{dtype.__name__}", encode_tiff(samples, MIN_IS_BLACK), np.float32(samples)
    packed = np.uint8([[[0x00], [0x0F], [0xFF]]])
    content = encode_tiff(packed, MIN_IS_BLACK, tags={256: [2], 258: [12]})
    yield "tiff-12-bit", content, np.uint16([[[0], [65535]]])
    for mode, compression in [("1", "group4"), ("CMYK", "tiff_lzw"), ("YCbCr", "jpeg")]:
        content = encode(Image.fromarray(RGB).convert(mode), "TIFF", compression=compression)
        expected = Image.open(io.BytesIO(content)).convert("L" if mode == "1" else "RGB")
        yield f"tiff-{mode}", content, np.atleast_3d(expected)
    yield "jpeg2000", encode(RGB, "JPEG2000"), RGB
    uniform = np.full((32, 32, 1), 3000, np.uint16)
    yield "jpeg2000-16-bit", cv2.imencode(".jp2", uniform)[1].tobytes(), uniform
    yield "pgm-comments", b"P5 #a\n#b\r24\t20\n65535\n" + GRAY_16.astype(">u2").tobytes(), GRAY_16


def parametrize_cases(cases):
    parameters = [pytest.param(content, expected, id=name) for name, content, expected in cases]
    return pytest.mark.parametrize("content, expected", parameters)


@parametrize_cases(create_alpha_cases())
def test_alpha_is_composited_on_white(content, expected):
    np.testing.assert_array_equal(decode(content), expected, strict=True)


@parametrize_cases(create_opaque_cases())
def test_sample_formats_keep_their_values(content, expected):
    np.testing.assert_array_equal(decode(content), expected, strict=True)


def create_exif(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    return exif


@pytest.mark.parametrize("orientation", [2, 5, 6, 8])
@pytest.mark.parametrize("file_format", ["PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied(file_format, orientation):
    image = Image.fromarray(RGB)
    content = encode(image, file_format, exif=create_exif(orientation), lossless=True)
    image.info["exif"] = create_exif(orientation).tobytes()
    assert np.array_equal(decode(content), ImageOps.exif_transpose(image))


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_boxes_annotated_before_rotation_are_rejected(suffix):
    image = stripes("vertical")
    size_xml = "<size><width>96</width><height>72</height></size>"
    for name, orientation in [("plain", 1), ("rotated", 6)]:
        save(image, f"set/{name}.{suffix}", exif=create_exif(orientation))
        Path(f"set/{name}.xml").write_text(voc_xml([("thing", 10, 10, 50, 50)], size_xml))
    (skipped,) = results("run detect/proposals --test set")["skipped_files"]
    assert "rotated" in skipped["path"] and "EXIF rotation" in skipped["reason"]


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "jpeg"])
def test_a_damaged_tiff_strip_is_rejected(compression):
    content = bytearray(encode(stripes("diagonal"), "TIFF", compression=compression))
    content[1000:1100] = b"\xff\xd9" * 50
    assert "TIFF file is damaged" in get_decoding_error(content)


@pytest.mark.parametrize("file_format", ["BMP", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP"])
def test_a_truncated_file_is_rejected(file_format):
    content = encode(RGB if file_format == "PPM" else RGBA, file_format)
    assert "damaged or truncated" in get_decoding_error(content[: len(content) * 3 // 4])


def create_oversized_files():
    """Yields the name and the content of a small file whose header states 16,000 x 16,000."""
    side = 16_000
    yield "pgm", b"P5 %d %d 255 " % (side, side)
    yield "tiff", encode_tiff(GRAY, MIN_IS_BLACK, tags={256: [side], 257: [side]})
    bmp = encode(RGB, "BMP")
    yield "bmp", bmp[:18] + struct.pack("<ii", side, -side) + bmp[26:]
    webp = encode(RGB, "WEBP")
    yield "webp", webp[:26] + struct.pack("<HH", side, side) + webp[30:]
    jpeg2000 = encode(RGB, "JPEG2000")
    # The image and tile sizes of the bare codestream.
    codestream = jpeg2000[jpeg2000.index(b"\xff\x4f\xff\x51") :]
    yield "jpeg2000", codestream[:8] + struct.pack(">II8xII", *[side] * 4) + codestream[32:]


@pytest.mark.parametrize(
    "content", [pytest.param(content, id=name) for name, content in create_oversized_files()]
)
def test_the_pixel_limit_is_checked_in_the_header(content):
    assert "16000 x 16000; expected 1 pixel to 250 megapixels" in get_decoding_error(content)


def create_large_headers():
    """Yields valid headers that state 15,000 x 15,000 pixels, which take 675 MB."""
    side = 15_000
    jpeg = encode(RGB, "JPEG", progressive=True)
    size_offset = jpeg.index(b"\xff\xc2") + 5
    yield "jpeg", jpeg[:size_offset] + struct.pack(">HH", side, side) + jpeg[size_offset + 4 :]
    png = encode_png(RGB_16)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    yield "png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    yield "ppm", b"P6 %d %d 65535 " % (side, side)


@skip_if_sanitized
@pytest.mark.parametrize(
    "content", [pytest.param(content, id=name) for name, content in create_large_headers()]
)
def test_exhausted_memory_ends_the_run(content):
    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))

    save(stripes("vertical"), "set/a.jpg")
    Path("set/b.png").write_bytes(content)
    call = ("predict", write_graph([], "{image: data}"), "set --threads 1")
    stderr = fovea(*call, status=1, preexec_fn=limit_address_space).stderr
    assert "out of memory while decoding set/b.png" in stderr and "skipped" not in stderr


def test_unloadable_codecs_end_the_run_unless_every_image_is_a_jpeg():
    Path("libraries").mkdir()
    Path("libraries/libwebpdemux.so.2").write_text("not a library")
    environment = os.environ | {"LD_LIBRARY_PATH": os.path.abspath("libraries")}
    call = ("predict", write_graph([], "{image: data}"), "set")
    save(stripes("vertical"), "set/a.jpg")
    fovea(*call, env=environment)
    save(stripes("vertical"), "set/b.png")
    stderr = fovea(*call, status=1, env=environment).stderr
    assert "cannot load the image codecs" in stderr and "skipped" not in stderr


@skip_if_sanitized
def test_the_memory_budget_bounds_concurrent_decoding():
    # glibc returns freed blocks of over 32 MB to the system at once.
    samples = np.zeros((3400, 3400, 4), np.uint8)
    content = encode_png(samples)
    Path("set").mkdir()
    for index in range(6):
        Path(f"set/{index}.png").write_bytes(content)
    graph = write_graph(
        ["corner: {use: image.crop, in: data, with: {width: 0, height: 0}}"], "{image: corner}"
    )

    def measure_peak_bytes(thread_count):
        """Polls the process, because ru_maxrss would include the memory of this one."""
        call = words([FOVEA, "predict", graph, f"set --memory 64M --threads {thread_count}"])
        peak_bytes = 0
        with subprocess.Popen(call, stdout=subprocess.DEVNULL) as process:
            while process.returncode is None:
                for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                    if line.startswith("VmHWM:"):
                        peak_bytes = int(line.split()[1]) * 1024
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.01)
        assert process.returncode == 0
        return peak_bytes

    assert measure_peak_bytes(6) < measure_peak_bytes(1) + 2 * samples.nbytes


def test_thermal_images_are_classified(photos):
    for path in photos.glob("*/*/*.jpg"):
        samples = 51200 + 3 * np.array(Image.open(path).convert("L"), np.uint16)
        samples[9, 9] = 0  # a dead pixel
        save(Image.fromarray(samples), path.relative_to(photos).with_suffix(".png"))
    metrics = results("run classify/phow --set words.size=30 --train train --test test")["metrics"]
    assert metrics["accuracy"] == 1
