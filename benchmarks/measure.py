"""Timing programs and printing rows."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(os.environ.get("FOVEA_BUILD", Path(__file__).resolve().parents[1] / "build/release"))
FOVEA = BUILD / "bin/fovea"
WEIGHTS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "fovea/weights")
FASHION_FOLDER = Path("/usr/share/datasets/fashion-mnist")
FASHION = (
    FASHION_FOLDER / "train-images-idx3-ubyte.gz",
    FASHION_FOLDER / "t10k-images-idx3-ubyte.gz",
)


@dataclass
class Finished:
    seconds: float
    peak_megabytes: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def process(*command: object, cache: Path | None = None) -> Finished:
    """Times a whole process, from its start to its exit. Without `cache`, Fovea's starts empty."""
    if command[0] == FOVEA and not cache:
        with tempfile.TemporaryDirectory() as empty:
            WEIGHTS.mkdir(parents=True, exist_ok=True)
            Path(empty, "fovea").mkdir()
            Path(empty, "fovea/weights").symlink_to(WEIGHTS)
            return process(*command, cache=Path(empty))
    environment = os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    start = time.perf_counter()
    words = [str(word) for word in command]
    child = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment)
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"{command[0]} failed")
    return Finished(seconds, usage.ru_maxrss / 1024, output)


def node_calls(scratch: Path, *command: object) -> tuple[dict[str, list[float]], str]:
    """The seconds of each call of each node on one thread, and what the command printed."""
    trace = scratch / "trace.json"
    output = process(FOVEA, *command, "--threads", 1, "--trace", trace).output
    calls: dict[str, list[float]] = {}
    for event in json.loads(trace.read_text())["traceEvents"]:
        calls.setdefault(event["name"], []).append(event["dur"] / 1e6)
    return calls, output


def node_seconds(scratch: Path, *command: object) -> tuple[dict[str, float], str]:
    calls, output = node_calls(scratch, *command)
    return {name: sum(each) for name, each in calls.items()}, output


def exported(scratch: Path, model: Path, node: str, *paths: Path) -> Any:
    process(FOVEA, "predict", model, *paths, "--export", node, "--out", scratch)
    return np.load(scratch / f"{node}.npy")


def images_of(folder: Path, per_class: int | None = None) -> list[Path]:
    return [
        file for each in sorted(folder.iterdir()) for file in sorted(each.iterdir())[:per_class]
    ]


def sample_of(folder: Path, count: int) -> list[Path]:
    images = images_of(folder)
    return images[:: max(1, len(images) // count)][:count]


def median_seconds(*command: object, repeats: int = 5) -> float:
    return statistics.median(process(*command).seconds for _ in range(repeats))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def duration(seconds: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def compare(case: str, ours: float, peer: str, theirs: float, remark: str = "") -> None:
    print_row(case, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}x", remark)


def report(case: str, seconds: float, remark: str = "") -> None:
    print_row(case, duration(seconds), "", "", "", remark)


def print_accuracy(
    graph: object,
    name: str,
    train: Path,
    test: Path,
    settings: Sequence[str] = (),
    remark: str = "",
) -> None:
    options = [each if each.startswith("--") else f"--set={each}" for each in settings]
    done = process(FOVEA, "run", graph, "--train", train, "--test", test, *options, "--json")
    metrics = done.json["metrics"]
    key = next(key for key in ["mean_class_accuracy", "map", "purity"] if key in metrics)
    case = " ".join([Path(str(graph)).stem, *settings])
    print_row(f"`{case}`", name, f"`{key}` {metrics[key]:.3f}", duration(done.seconds), remark)


Part = Callable[[argparse.Namespace, Path], None]


def run_parts(parts: dict[str, Part], description: str, data_help: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=data_help)
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only or parts:
            parts[name](args, Path(scratch))
