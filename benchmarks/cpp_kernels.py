"""Runs the program `kernels`, which has the peers that are C and C++ libraries."""

from collections import defaultdict
from pathlib import Path

from measure import BUILD, compare, process, report

Row = tuple[str, float, str, float, str]
"""The arguments of `compare`."""


def kernel_rows(photos: list[Path], *options: str) -> list[Row]:
    found = process(BUILD / "benchmarks/kernels", "--benchmark_format=json", *options, *photos).json
    cases: dict[str, dict[str, float]] = defaultdict(dict)
    for entry in found["benchmarks"]:
        case, who = entry["name"].split("/")
        cases[case][who] = entry["real_time"] / entry["items"] / 1e9
    rows = []
    for case, seconds in cases.items():
        ours = seconds.pop("Fovea")
        fastest = min(seconds, key=seconds.__getitem__)
        others = [f"{who} {time / ours:.1f}x" for who, time in seconds.items() if who != fastest]
        remark = found["context"].get(case, ", ".join(others))
        rows.append((case, ours, fastest, seconds[fastest], remark))
    return rows


def print_rows(rows: list[Row]) -> None:
    for case, ours, peer, theirs, remark in rows:
        if peer == "peak":
            report(case, ours, f"{theirs / ours:.0%} of the processor's peak")
        else:
            compare(case, ours, peer, theirs, remark)


def print_kernels(photos: list[Path], *options: str) -> None:
    print_rows(kernel_rows(photos, *options))
