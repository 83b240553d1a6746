#!/usr/bin/env python3
"""Every node, beside the fastest peer if it has one and worst first; and every shipped graph.

Its Python needs the packages of benchmarks/requirements.txt.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import image_nodes
import network_nodes
import row_nodes
import shipped_graphs
from cpp_kernels import Row, kernel_rows, print_rows
from measure import FOVEA, duration, median_seconds, print_row, process, report, sample_of
from threadpoolctl import threadpool_limits
from workloads import LARGE, SMALL


def start(_data: Path, _scratch: Path, _times: object) -> list[Row]:
    report("fovea --version", median_seconds(FOVEA, "--version", repeats=21))
    report("fovea check", median_seconds(FOVEA, "check", "classify/phow", repeats=21))
    return []


def kernels(data: Path, _scratch: Path, _times: object) -> list[Row]:
    return kernel_rows(sample_of(data / "caltech101/test", 50))


def print_every_node(times: dict[str, dict[str, float]]) -> None:
    print_row("Node", "Fitting or evaluating", SMALL, LARGE)
    for name, own in sorted(times.items()):
        cells = (duration(own[key]) if key in own else "" for key in ["fitting", SMALL, LARGE])
        print_row(f"`{name}`", *cells)


def main() -> None:
    parts: dict[str, Callable[[Path, Path, shipped_graphs.Times], list[Row]]] = {
        "start": start,
        "kernels": kernels,
        "images": image_nodes.measure,
        "rows": row_nodes.measure,
        "networks": network_nodes.measure,
        "graphs": shipped_graphs.measure,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds bccd, caltech101, uiuc_cars and voc2007")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()

    warnings.simplefilter("ignore")
    cv2.setNumThreads(1)
    rows: list[Row] = []
    times: dict[str, dict[str, float]] = {}
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        for name in args.only or parts:
            rows += parts[name](args.data, Path(scratch), times)
    print_rows(sorted(rows, key=lambda row: row[3] / row[1]))
    if not args.only:
        print_every_node(times)
        missing = {node["name"] for node in process(FOVEA, "nodes", "--json").json} - times.keys()
        if missing:
            raise SystemExit(f"these nodes were not timed: {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main()
