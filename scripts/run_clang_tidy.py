"""Runs clang-tidy on all C and C++ code, and skips inputs that have passed before.

Usage, from the repository root: python3 scripts/run_clang_tidy.py BUILD_DIRECTORY

Most checks run once for each batch of the unity build. The checks that see only a main file run
for each source and header, on top of a precompiled header.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path.cwd()
CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "fovea-clang-tidy")
MAIN_FILE_CHECKS = ["misc-include-cleaner", "misc-unused-alias-decls", "misc-unused-using-decls"]
# Slow to parse. A file's precompiled header has the standard ones and those that it
# includes, directly or not.
SLOW_HEADERS = [
    "Eigen/Core",
    "fovea/plugin.hpp",
    "fovea/tensor.hpp",
    "gmock/gmock.h",
    "nlohmann/json.hpp",
    "opencv2/core.hpp",
]
STANDARD_HEADERS = ["chrono", "filesystem", "format", "fstream", "functional", "map", "ranges"]
# These skip the templates that nothing instantiates.
DELAYED_PARSING_FLAGS = ["-fdelayed-template-parsing", "-Wno-delayed-template-parsing-in-cxx20"]
LIBTORCH_PRELUDE = ROOT / "scripts/libtorch_prelude.h"
PRECOMPILE_LOCK = threading.Lock()


@dataclass
class Job:
    """One run of clang-tidy."""

    sources: list[Path]
    flags: list[str]  # the first selects the standard library
    is_batch: bool
    dependencies: list[Path]


@functools.cache
def get_standard_library_flag(compiler: str) -> str:
    """Clang would otherwise read the headers of the distribution's older GCC."""
    libgcc = subprocess.check_output([compiler, "-print-libgcc-file-name"], text=True)
    return f"--gcc-install-dir={Path(libgcc.strip()).resolve().parent}"


def read_batches(build_directory: Path) -> list[Job]:
    """Returns a job for each compile command of the repository's sources."""
    batches = []
    for entry in json.loads((build_directory / "compile_commands.json").read_text()):
        compiler, *command = shlex.split(entry["command"])
        sources, flags = [], [get_standard_library_flag(compiler)]
        arguments = iter(command)
        for argument in arguments:
            if argument in ("-include", "-c"):
                sources.append(Path(next(arguments)))
            elif argument == "-isystem":
                flags.append(argument + next(arguments))
            elif argument.startswith(("-I", "-D", "-W", "-m", "-std", "-fopenmp")):
                flags.append(argument)
        if not sources[0].is_relative_to(build_directory):
            batches.append(Job(sources, flags, True, []))
    return batches


def list_file_jobs(batches: list[Job]) -> list[Job]:
    """Returns a job for each source and header, with the flags of a batch that reads it."""
    flags_by_file = {
        path: batch.flags
        for batch in batches
        for path in batch.dependencies
        if path.is_relative_to(ROOT)
    } | {source: batch.flags for batch in batches for source in batch.sources}
    patterns = ["*.c", "*.cpp", "*.hpp"]
    tracked = subprocess.check_output(["git", "ls-files", *patterns], text=True).splitlines()
    if uncompiled := [name for name in tracked if ROOT / name not in flags_by_file]:
        sys.exit(f"no compile command reads these files: {', '.join(uncompiled)}")
    return [Job([ROOT / name], flags_by_file[ROOT / name], False, []) for name in tracked]


def get_main_file(job: Job, work_directory: Path) -> Path:
    if len(job.sources) == 1:
        return job.sources[0]
    # The analyzer treats the sources that a file of this name includes as main files.
    path = work_directory / f"UnifiedSource-{hash_text(str(job.sources))}.cpp"
    path.write_text("".join(f'#include "{source}"\n' for source in job.sources))
    return path


def scan_dependencies(jobs: list[Job], work_directory: Path) -> None:
    """Sets the `dependencies` of each job."""
    main_files = [str(get_main_file(job, work_directory)) for job in jobs]
    database = work_directory / "scan.json"
    commands = [
        {"directory": str(ROOT), "file": file, "arguments": ["clang-22", *job.flags, "-c", file]}
        for job, file in zip(jobs, main_files, strict=True)
    ]
    database.write_text(json.dumps(commands))
    output = subprocess.check_output(
        ["clang-scan-deps-22", "-format=experimental-full", "-compilation-database", database]
    )
    paths_by_file = {
        command["input-file"]: command["file-deps"]
        for unit in json.loads(output)["translation-units"]
        for command in unit["commands"]
    }
    for job, file in zip(jobs, main_files, strict=True):
        paths = {Path(os.path.normpath(path)) for path in paths_by_file[file]}
        # The order is part of the cache key, so it must not depend on the repository's location.
        job.dependencies = sorted(
            (path for path in paths if path.parent != work_directory),
            key=lambda path: (path.is_relative_to(ROOT), path),
        )


def hash_text(text: str) -> str:
    """Ignores the repository's location, so that clones share the cache."""
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


@functools.cache
def hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def compute_cache_key(job: Job) -> str:
    tools = [Path("/usr/bin/clang-tidy-22"), ROOT / ".clang-tidy", Path(__file__)]
    return hash_text(repr(job) + "".join(map(hash_file, tools + job.dependencies)))


@functools.cache
def precompile_headers(headers: tuple[str, ...], flags: tuple[str, ...], directory: Path) -> Path:
    source = directory / f"{hash_text(str(headers))}.hpp"
    source.write_text("".join(f"#include <{header}>\n" for header in headers))
    output = source.with_suffix(".pch")
    subprocess.run(
        ["clang++-22", "-fpch-instantiate-templates", *flags, source, "-o", output], check=True
    )
    return output


def uses_libtorch(job: Job) -> bool:
    return any(path.parent.name == "ATen" for path in job.dependencies)


def get_parsing_flags(job: Job, work_directory: Path) -> list[str]:
    """Returns the flags with which a single file is parsed quickly."""
    source = job.sources[0]
    if source.suffix == ".c" or source.is_relative_to(ROOT / "sdk/include") or uses_libtorch(job):
        return []
    included = {f"{path.parent.name}/{path.name}" for path in job.dependencies}
    headers = (*STANDARD_HEADERS, *(header for header in SLOW_HEADERS if header in included))
    flags = (
        job.flags[0],
        "-std=c++23",
        f"-I{ROOT}/sdk/include",
        "-isystem/usr/include/eigen3",
        "-isystem/usr/include/opencv4",
    )
    with PRECOMPILE_LOCK:
        return ["-include-pch", str(precompile_headers(headers, flags, work_directory))]


def run_job(job: Job, work_directory: Path) -> bool:
    """Returns whether the job passes, and prints its findings."""
    marker = CACHE_DIRECTORY / compute_cache_key(job)
    if marker.exists():
        return True
    if job.is_batch:
        checks = [f"-{check}" for check in MAIN_FILE_CHECKS]
        flags = job.flags + DELAYED_PARSING_FLAGS
    else:
        checks = ["-*", "clang-diagnostic-*", *MAIN_FILE_CHECKS]
        flags = [flag for flag in job.flags if not flag.startswith(("-m", "-fopenmp", "-DGTEST"))]
        flags += ["-DHWY_COMPILE_ONLY_STATIC", *get_parsing_flags(job, work_directory)]
    if uses_libtorch(job):
        flags += ["-include", str(LIBTORCH_PRELUDE)]
    main_file = get_main_file(job, work_directory)
    result = subprocess.run(
        ["clang-tidy-22", "--quiet", f"--checks={','.join(checks)}", main_file, "--", *flags],
        capture_output=True,
        text=True,
    )
    if result.returncode == 0:
        marker.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    build_directory = Path(sys.argv[1]).resolve()
    work_directory = ROOT / "build/clang-tidy"
    work_directory.mkdir(parents=True, exist_ok=True)
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    batches = read_batches(build_directory)
    scan_dependencies(batches, work_directory)
    file_jobs = list_file_jobs(batches)
    scan_dependencies(file_jobs, work_directory)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda job: run_job(job, work_directory), batches + file_jobs))
    print(f"clang-tidy: {passed.count(False)} of {len(passed)} runs have findings")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
