#!/usr/bin/python3
"""Times Fovea beside its peers, and prints the rows of docs/benchmarks.md."""

import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

import learners
from cpp_kernels import print_kernels
from measure import BUILD, FOVEA, compare, median_seconds, process, report, sample_of


def whole(args: argparse.Namespace, scratch: Path) -> None:
    size = ("--per-class", args.per_class)
    model = scratch / "phow.fovea"
    command = (FOVEA, "run", "classify/phow", "--train", args.train, "--test", args.test, *size)
    pairs = [
        (
            process(*command, "--json"),
            process(*command, "--no-cache"),
            process(*command, "--no-cache", "--threads", 1, "-o", model),
        )
        for _ in range(3)
    ]
    ours, uncached, alone = (
        statistics.median(run.seconds for run in runs) for runs in zip(*pairs, strict=True)
    )
    first = pairs[0][0]
    remark = f"mean class accuracy {first.json['metrics']['mean_class_accuracy']:.3f}"
    memory = f"{first.peak_megabytes:.0f} MB at most"
    if args.peer:
        peer = process(*shlex.split(args.peer), args.train, args.test, *size)
        remark += f" and {peer.json['mean_class_accuracy']:.3f}"
        compare("classify/phow, whole process", ours, "the peer", peer.seconds, remark)
    else:
        report("classify/phow, whole process", ours, remark)
    compare("with no cache", uncached, "one thread", alone, memory)

    photos = sample_of(args.test, 200)
    report("predict one photo, whole process", median_seconds(FOVEA, "predict", model, photos[0]))
    report(
        "Model::predict, one thread",
        float(process(BUILD / "benchmarks/embedded", model, *photos).output),
    )


def kernels(args: argparse.Namespace, _scratch: Path) -> None:
    print_kernels(sample_of(args.test, 50), *(["avx2"] if args.avx2 else []))


def hops(_args: argparse.Namespace, scratch: Path) -> None:
    """The cost of a node is the slope between a chain of 1 and a chain of 21."""
    items = 1_000_000

    def fovea(length: int) -> float:
        nodes = [f"n{i + 1}: {{use: benchmark.identity, in: n{i}}}" for i in range(length)]
        nodes += ["n0: {use: benchmark.blanks}", f"end: {{use: benchmark.count, in: n{length}}}"]
        graph = scratch / "chain.yaml"
        graph.write_text("fovea: 1\nnodes:\n" + "".join(f"  {node}\n" for node in nodes))
        plugins = ("--plugin-path", BUILD / "benchmarks/plugins")
        return median_seconds(FOVEA, "run", graph, "--test", items, "--threads", 1, *plugins)

    def gstreamer(length: int) -> float:
        chain = f"fakesrc num-buffers={items} {'! identity ' * length}! fakesink"
        return median_seconds("gst-launch-1.0", "-q", *chain.split())

    ours, theirs = ((chain(21) - chain(1)) / 20 / items for chain in (fovea, gstreamer))
    compare("one node's hop, one thread", ours, "GStreamer identity", theirs)


def main() -> None:
    parts = {
        "whole": whole,
        "kernels": kernels,
        "learners": lambda args, scratch: learners.run(
            scratch, args.train, args.test, args.per_class
        ),
        "hops": hops,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="a folder of class folders")
    parser.add_argument("test", type=Path, help="another, with the same classes")
    parser.add_argument("--per-class", type=int, default=15)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--avx2", action="store_true", help="keep Fovea's kernels from AVX-512")
    parser.add_argument(
        "--peer",
        help="a command that takes TRAIN TEST --per-class N and prints mean_class_accuracy as JSON",
    )
    args = parser.parse_args()

    print("| Case | Fovea | Beside | Time | Ratio | |\n|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only or parts:
            parts[name](args, Path(scratch))


if __name__ == "__main__":
    main()
