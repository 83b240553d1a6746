"""Videos are generated with the ffmpeg command, and written ones are inspected with ffprobe."""

import json
import os
import resource
import signal
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import (
    FOVEA,
    TEST_PLUGINS,
    fovea,
    predictions,
    run,
    save,
    stripes,
    write_classes,
    write_graph,
)

WIDTH, HEIGHT = 96, 64
FRAME_COUNT = 40
H264 = "-c:v libx264 -pix_fmt yuv420p -g 10 -bf 2 -b_strategy 0 -sc_threshold 0"


def make_numbered_frames(count=FRAME_COUNT):
    """The top half of each frame shows its index in binary. The bottom half is noise."""
    frames = np.random.default_rng(0).integers(96, 160, (count, HEIGHT, WIDTH, 1), np.uint8)
    bits = np.arange(count)[:, None] >> np.arange(6) & 1
    frames[:, : HEIGHT // 2] = 255 * bits.repeat(WIDTH // 6, axis=1)[:, None, :, None]
    return frames.repeat(3, axis=3)


def parse_frame_index(image):
    return sum(1 << bit for bit, value in enumerate(image[16, 8::16, 0]) if value > 128)


def encode_video(path, frames, options="", rate="10"):
    Path("frames.raw").write_bytes(frames.tobytes())
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = f"-f rawvideo -pix_fmt bgr24 -s {size} -r {rate} -i frames.raw"
    run("ffmpeg -v error -y", source, "-threads 1", options, f"file:{path}")
    return Path(path)


def probe_video(path):
    """Returns ffprobe's description of the stream, and its packets in decoding order."""
    report = json.loads(run("ffprobe -of json -show_streams -show_packets", path).stdout)
    return report["streams"][0], report["packets"]


def get_timestamps(path):
    return [float(packet["dts_time"]) for packet in probe_video(path)[1]]


def write_identity_graph(*nodes):
    return write_graph(nodes, "{prediction: data.image}")


def decode_video(path, options=""):
    """Returns the images by frame number, and the errors by frame number."""
    graph = write_identity_graph()
    done = fovea("predict", graph, path, options, "--json --out out --export data.image")
    assert all(line.startswith(("note:", "warning:")) for line in done.stderr.splitlines())
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["frame"] for line in lines] == list(range(len(lines)))
    errors = {line["frame"]: line["error"] for line in lines if "error" in line}
    indices = [line["frame"] for line in lines if "error" not in line]
    return dict(zip(indices, np.load("out/data.image.npy"), strict=True)), errors


def copy_video(*paths, settings="{}"):
    """Writes out/all.mp4 or out/all.avi, and the directory out/each."""
    graph = write_graph(
        [
            f"all: {{use: video.write, in: data, with: {settings}}}",
            "each: {use: image.write, in: data}",
        ]
    )
    return predictions(graph, *paths, "--out out")


def overwrite_bytes(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def assert_strict_run_fails(path, frame_index):
    done = fovea("predict", write_identity_graph(), path, "--strict", status=1)
    assert f"{path} frame {frame_index}:" in done.stderr


@pytest.mark.parametrize(
    "name, options",
    [
        ("clip.ts", H264),
        ("clip.M2TS", H264 + " -flags +ildct"),
        ("clip.3gp", H264),
        ("clip.flv", "-q:v 2"),
        ("clip.asf", "-q:v 2"),
        ("clip.avi", H264),
        ("clip.mpg", "-q:v 2 -bf 2"),
        ("clip.webm", "-c:v libvpx -auto-alt-ref 1"),
        ("concat:a|b%d.mp4", H264),
    ],
)
def test_intact_video_has_every_frame(name, options):
    images, errors = decode_video(encode_video(name, make_numbered_frames(), options, rate="25"))
    assert errors == {}
    assert [parse_frame_index(image) for image in images.values()] == list(range(FRAME_COUNT))


def test_edit_list_hides_frames_without_errors():
    encode_video("complete.mp4", make_numbered_frames(), H264)
    run("ffmpeg -ss 0.5 -i complete.mp4 -c copy trimmed.mp4")
    images, errors = decode_video("trimmed.mp4")
    assert errors == {}
    assert [parse_frame_index(image) for image in images.values()] == list(range(5, FRAME_COUNT))


def test_timestamps_in_decoding_order_lose_no_frame():
    encode_video("ordered.mp4", make_numbered_frames(), H264)
    run("ffmpeg -ignore_editlist 1 -i ordered.mp4 -c copy -bsf:v setts=ts=N*1024 clip.mp4")
    # An invalid NAL unit type makes the decoder log an error, but costs no frame.
    path = Path("clip.mp4")
    overwrite_bytes(path, int(probe_video(path)[1][0]["pos"]) + 4, b"\x65\xff")
    images, errors = decode_video(path)
    assert errors == {}
    assert [parse_frame_index(image) for image in images.values()] == list(range(FRAME_COUNT))


def test_pixels_do_not_depend_on_thread_count():
    frames = np.random.default_rng(0).integers(0, 256, (1, 201, 35, 3), np.uint8)
    path = encode_video("clip.mkv", frames, "-c:v ffv1 -pix_fmt yuv420p")
    images = [decode_video(path, f"--threads {count}")[0][0] for count in [1, 4]]
    assert np.array_equal(*images)


def test_display_matrices_are_applied():
    frames = np.random.default_rng(0).integers(0, 256, (1, 7, 11, 3), np.uint8)
    path = encode_video("clip.mov", frames, "-c:v png")
    matrix_offset = path.read_bytes().index(b"tkhd") + 44
    stored = frames[0]
    expected_images = {
        (1, 0, 0, 1): stored,
        (0, 1, -1, 0): np.rot90(stored, -1),
        (-1, 0, 0, -1): np.rot90(stored, 2),
        (0, -1, 1, 0): np.rot90(stored, 1),
        (-1, 0, 0, 1): stored[:, ::-1],
        (1, 0, 0, -1): stored[::-1],
        (0, 1, 1, 0): stored.swapaxes(0, 1),
        (0, -1, -1, 0): stored[::-1, ::-1].swapaxes(0, 1),
    }
    for (a, b, c, d), expected in expected_images.items():
        matrix = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
        overwrite_bytes(path, matrix_offset, matrix)
        assert np.array_equal(decode_video(path)[0][0], expected), (a, b, c, d)


@pytest.mark.parametrize(
    "matrix, color_range, pixel_format",
    [
        ("bt709", "tv", "yuv420p"),
        ("bt709", "pc", "yuv420p"),
        ("smpte170m", "pc", "yuv444p"),
        ("bt2020nc", "tv", "yuv420p10le"),
    ],
)
def test_colors_and_odd_sizes_survive_reading_and_writing(matrix, color_range, pixel_format):
    frames = np.full((1, 33, 47, 3), (30, 200, 60), np.uint8)
    scale = f"out_color_matrix={matrix.removesuffix('nc')}:out_range={color_range}"
    flags = "accurate_rnd+full_chroma_inp"
    options = f"-vf scale={scale}:flags={flags} -pix_fmt {pixel_format} -c:v ffv1"
    encode_video("clip.mkv", frames, f"{options} -colorspace {matrix} -color_range {color_range}")
    copy_video("clip.mkv", settings="{format: avi}")
    for path, tolerance in {"clip.mkv": 2, "out/all.avi": 5, "out/each/clip.mp4": 5}.items():
        image = decode_video(path)[0][0]
        assert image.shape == frames[0].shape
        assert cv2.absdiff(image, frames[0]).max() <= tolerance, path


@pytest.mark.parametrize(
    "name, options, packet_index, frame_index",
    [
        ("clip.mp4", H264, 12, 11),
        ("clip.mp4", H264, 0, 0),
        ("clip.mp4", H264, 10, 10),
        ("clip.mp4", H264 + " -vf setpts=N*N/TB/10 -vsync passthrough", 12, 11),
        ("clip.mp4", "-c:v mpeg4 -g 10", 15, 15),
        ("clip.mov", "-c:v mjpeg", 39, 39),
        ("clip.mkv", H264, 12, 11),
        ("clip.avi", "-c:v mjpeg", 15, 15),
    ],
)
def test_damaged_packet_keeps_frame_numbers(name, options, packet_index, frame_index):
    path = encode_video(name, make_numbered_frames(), options)
    packet = probe_video(path)[1][packet_index]
    header_size = 4 if name.endswith(".mkv") else 0
    overwrite_bytes(path, int(packet["pos"]) + header_size, bytes(int(packet["size"])))
    images, errors = decode_video(path)
    assert frame_index in errors
    assert len(images) + len(errors) == FRAME_COUNT
    # The loss of a key frame can cost its group of 10, and frames that await reordering.
    assert set(errors) <= set(range(frame_index - 2, frame_index + 10))
    assert all(parse_frame_index(images[i]) == i for i in images if i >= 20)
    assert_strict_run_fails(path, min(errors))


@pytest.mark.parametrize("name", ["clip.avi", "clip.mkv", "clip.ts"])
def test_damaged_container_keeps_frame_numbers(name):
    options = {"clip.avi": "-c:v mjpeg", "clip.mkv": H264 + " -cluster_time_limit 900"}
    path = encode_video(name, make_numbered_frames(), options.get(name, H264))
    packets = probe_video(path)[1]
    start, end = int(packets[14]["pos"]) - 8, int(packets[17]["pos"]) - 8
    overwrite_bytes(path, start, bytes(end - start))
    images, errors = decode_video(path)
    assert errors and set(errors) <= set(range(10, 20))
    assert len(images) + len(errors) == FRAME_COUNT
    assert all(parse_frame_index(images[i]) == i for i in range(20, FRAME_COUNT))
    assert_strict_run_fails(path, min(errors))


@pytest.mark.parametrize(
    "name, options",
    [
        ("clip.mp4", H264 + " -movflags faststart"),
        ("clip.mkv", H264),
        ("clip.avi", "-c:v mjpeg"),
        ("clip.flv", H264),
        ("clip.asf", "-q:v 2"),
    ],
)
def test_truncated_video_is_reported(name, options):
    path = encode_video(name, make_numbered_frames(), options)
    os.truncate(path, int(probe_video(path)[1][25]["pos"]) + 30)
    images, errors = decode_video(path)
    assert min(errors) >= 22
    assert "truncated" in errors[max(errors)]
    assert all(parse_frame_index(image) == index for index, image in images.items())
    assert_strict_run_fails(path, min(errors))


def test_pixel_limit_is_checked_before_decoding():
    path = encode_video("clip.avi", make_numbered_frames(1), "-c:v mjpeg")
    overwrite_bytes(path, path.read_bytes().index(b"strf") + 12, struct.pack("<2i", 16000, 16000))
    done = fovea("predict", write_identity_graph(), path, status=1)
    assert "16000 x 16000 pixels, and the limit is 250 megapixels" in done.stderr


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile private.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlist_cannot_open_another_file(playlist):
    encode_video("private.ts", make_numbered_frames(3), H264)
    Path("clip.mp4").write_text(playlist)
    done = fovea("predict", write_identity_graph(), "clip.mp4", status=1)
    assert "frame 0" not in done.stdout


@pytest.mark.parametrize("rate", ["10/1", "30000/1001", "25/2"])
def test_frame_rate_and_pixel_aspect_ratio_are_written(rate):
    encode_video("clip.mkv", make_numbered_frames(), H264 + " -vf setsar=4/3", rate)
    copy_video("clip.mkv", settings="{format: avi}")
    for path in ["out/all.avi", "out/each/clip.mp4"]:
        stream, packets = probe_video(path)
        assert (stream["avg_frame_rate"], stream["sample_aspect_ratio"]) == (rate, "4:3")
        assert len(packets) == int(stream["nb_frames"]) == FRAME_COUNT


def test_rotation_inverts_pixel_aspect_ratio():
    encode_video("stored.mp4", make_numbered_frames(2), H264 + " -vf setsar=4/3")
    path = Path("stored.mp4")
    matrix = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    overwrite_bytes(path, path.read_bytes().index(b"tkhd") + 44, matrix)
    copy_video(path)
    stream = probe_video("out/all.mp4")[0]
    assert (stream["width"], stream["sample_aspect_ratio"]) == (HEIGHT, "3:4")


def test_variable_frame_rate_is_kept_unless_fps_is_set():
    options = H264 + " -vf setpts=(10*N-N*N)/TB/10 -vsync passthrough"
    encode_video("clip.mkv", make_numbered_frames(6), options)
    expected = pytest.approx([0, 0.9, 1.6, 2.1, 2.4, 2.5], abs=1e-3)
    lines = copy_video("clip.mkv", settings="{format: avi}")
    assert [line.get("error") for line in lines] == [None] * 6
    assert get_timestamps("out/each/clip.mp4") == expected
    assert get_timestamps("out/all.avi") == expected
    copy_video("clip.mkv", settings="{fps: 5}")
    assert get_timestamps("out/all.mp4") == pytest.approx(np.arange(6) / 5)


def test_inputs_are_concatenated_with_their_own_timing():
    encode_video("fast.mp4", make_numbered_frames(2), H264, rate="10")
    encode_video("slow.mp4", make_numbered_frames(2), H264, rate="2")
    copy_video("fast.mp4", save(stripes("vertical"), "still.png"), "slow.mp4")
    assert get_timestamps("out/all.mp4") == pytest.approx([0, 0.1, 0.2, 0.24, 0.74])


def test_streams_end_after_failed_frames():
    encode_video("a.avi", make_numbered_frames(2), "-c:v mjpeg")
    encode_video("b.avi", make_numbered_frames(6), "-c:v mjpeg")
    packets = probe_video("b.avi")[1]
    for packet in [*packets[:2], packets[-1]]:
        overwrite_bytes("b.avi", int(packet["pos"]), bytes(int(packet["size"])))
    inputs = ["a.avi b.avi", save(stripes("vertical"), "still.png"), "b.avi"]
    graph = write_graph(["count: {use: test.count_frames, in: data}"])
    done = fovea("predict", graph, *inputs, "--out out --threads 4 --plugin-path", TEST_PLUGINS)
    notes = [line for line in done.stderr.splitlines() if line.startswith("note:")]
    assert notes == [f"note: count: stream of {count} frames" for count in [2, 3, 3]]
    copy_video(*inputs)
    assert [len(get_timestamps(f"out/each/{name}.mp4")) for name in "ab"] == [2, 3]


def test_caption_of_rejected_image_is_unknown():
    write_classes("train", per_class=5)
    nodes = [
        "pixels: {use: descriptor.pixels, in: data.image}",
        "model: {use: classifier.nearest_mean, in: {vectors: pixels, labels: data.labels}}",
        "reject: {use: labels.reject, in: {scores: model, labels: data.labels}}",
        "movie: {use: video.write, in: {image: data.image, scores: reject}}",
    ]
    fovea("train", write_graph(nodes, "{prediction: reject}"), "--data train -o model.fovea")
    cv2.imwrite("white.png", np.full((72, 96, 3), 255, np.uint8))
    assert predictions("model.fovea white.png --out out")[0]["label"] == "unknown"
    caption_width = (decode_video("out/movie.mp4")[0][0][0, :, 0] < 128).sum()
    (text_width, _), margin = cv2.getTextSize("unknown", cv2.FONT_HERSHEY_SIMPLEX, 0.4, 1)
    assert caption_width == text_width + margin


def test_failed_write_ends_the_run():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    encode_video("clip.mp4", make_numbered_frames(), H264)
    graph = write_graph(["each: {use: image.write, in: data}"])
    done = fovea("predict", graph, "clip.mp4 --out out", status=1, preexec_fn=limit_file_size)
    assert "cannot write the video: File too large" in done.stderr
    assert os.listdir("out/each") == []


def test_ffmpeg_is_not_loaded_for_images(monkeypatch):
    graph = write_graph(["each: {use: image.write, in: data}"])
    monkeypatch.setenv("LD_DEBUG", "files")
    log = run(FOVEA, "predict", graph, save(stripes("vertical"), "a.jpg"), "--out out").stderr
    assert "video.so" in log
    assert "libavcodec" not in log
