import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FOVEA_BUILD", SOURCE / "build/release")).resolve()
FOVEA = BUILD / "bin/fovea"
TEST_PLUGINS = BUILD / "tests/test_plugins"
PLUGINS = BUILD / "lib/fovea/plugins"
NETWORKS = BUILD / "tests/networks"
ANGLES = {"diagonal": 45, "horizontal": 90, "vertical": 0}


def needs(*plugins):
    missing = [name for name in plugins if not (PLUGINS / f"{name}.so").exists()]
    return pytest.mark.skipif(bool(missing), reason=f"built without {missing}")


def words(parts):
    """Strings are split as a shell would split them; paths stay whole."""
    return [w for p in parts for w in (shlex.split(p) if isinstance(p, str) else [str(p)])]


def run(*parts, status=0, **options):
    done = subprocess.run(words(parts), capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def fovea(*parts, **options):
    return run(FOVEA, *parts, **options)


def results(*parts):
    return json.loads(fovea(*parts, "--json").stdout)


def predictions(*parts):
    return [json.loads(line) for line in fovea("predict", *parts, "--json").stdout.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stripes(name, seed=0, size=(96, 72)):
    """A noisy grey picture of the class `name`."""
    random = np.random.default_rng(seed)
    angle = np.radians(ANGLES[name] + random.uniform(-8, 8))
    y, x = np.mgrid[: size[1], : size[0]]
    wave = np.sin((x * np.cos(angle) + y * np.sin(angle)) * random.uniform(0.3, 0.5))
    noisy = 128 + 80 * wave + random.normal(0, 10, wave.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def save(image, path, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return Path(path)


def write_classes(root, per_class, seed=0):
    for number, name in enumerate(ANGLES):
        for i in range(per_class):
            save(stripes(name, [seed, number, i]).convert("RGB"), Path(root, name, f"{i}.jpg"))


def write_video(path, names):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, (96, 72))
    for seed, name in enumerate(names):
        writer.write(np.array(stripes(name, seed).convert("RGB")))
    writer.release()


def write_graph(nodes, outputs="{}", name="graph.yaml"):
    body = "".join(f"  {node}\n" for node in ["data: {use: dataset}", *nodes])
    Path(name).write_text(f"fovea: 1\nnodes:\n{body}outputs: {outputs}\n")
    return name
