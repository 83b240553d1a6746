import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ANGLES, BUILD, run, save, stripes, write_video


def accuracy(prefix, photos, *options):
    split = ("--train", photos / "train", "--test", photos / "test")
    done = run(prefix / "bin/fovea", "run", *options, *split, "--json")
    return json.loads(done.stdout)["metrics"]["accuracy"]


def build(source, *options):
    run("cmake -B build -S", source, *options)
    run("cmake --build build --parallel 2")


def assert_runs_alone(prefix, photos):
    assert accuracy(prefix, photos, "classify/phow") == 1
    assert str(prefix) in run(prefix / "bin/fovea", "nodes dataset").stdout
    for file in [prefix / "bin/fovea", *prefix.glob("lib/**/*.so")]:
        for line in run("readelf -d", file).stdout.splitlines():
            if "RUNPATH" in line or "RPATH" in line:
                directories = line.split("[")[1].rstrip("]").split(":")
                assert all(directory.startswith("$ORIGIN/") for directory in directories), line
    # The loader's cache may list the compiler's runtime on this machine, but not on a user's.
    loader = re.search(r"interpreter: (.*)]", run("readelf -l", prefix / "bin/fovea").stdout)[1]
    run(loader, "--inhibit-cache", prefix / "bin/fovea", "check classify/phow")


def test_an_installation_can_be_moved(prefix, photos):
    assert_runs_alone(prefix, photos)


def test_the_packages_run(photos):
    run("cpack --config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (deb,), (archive,) = Path().glob("*.deb"), Path().glob("*.tar.gz")
    assert "libtbb" in run("dpkg-deb --field", deb, "Depends").stdout
    run("dpkg-deb --extract", deb, "deb")
    assert_runs_alone(Path("deb/usr").resolve(), photos)
    shutil.unpack_archive(archive, "tar")
    assert_runs_alone(next(Path("tar").iterdir()).resolve(), photos)


@pytest.mark.parametrize("kind", ["vectors", "descriptor"])
@pytest.mark.parametrize("compiler, flag", [("clang++-22", "-O0"), ("g++", "-mavx2")])
def test_a_new_plugin_works_with_any_compiler(prefix, photos, shades, kind, compiler, flag):
    if flag == "-mavx2" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX2")
    run(prefix / "bin/fovea", "new-plugin texture --kind", kind)
    build_type = "Debug" if flag == "-O0" else "Release"
    build(
        "texture",
        f"-DCMAKE_CXX_COMPILER={compiler} -DCMAKE_CXX_FLAGS={flag} -DCMAKE_BUILD_TYPE={build_type}",
    )
    run("ctest --test-dir build --no-tests=error")
    data = photos if kind == "descriptor" else shades
    assert accuracy(prefix, data, "texture/graph.yaml --plugin-path build") == 1
    if kind == "descriptor":
        swap = "classify/phow --set sift.use=texture.example --plugin-path build"
        assert accuracy(prefix, photos, swap) == 1
    assert "not empty" in run(prefix / "bin/fovea", "new-plugin texture", status=2).stderr


def test_the_c_plugin_counts_values(prefix, shades):
    example = prefix / "share/fovea/examples/c_plugin"
    build(example, Path(f"-DCMAKE_PREFIX_PATH={prefix}"))
    assert accuracy(prefix, shades, example / "graph.yaml", "--plugin-path build") == 1


def test_a_plugin_brings_its_own_type(prefix, photos):
    example = prefix / "share/fovea/examples/custom_type"
    build(example, Path(f"-DCMAKE_PREFIX_PATH={prefix}"))
    command = prefix / "bin/fovea"
    run(
        command,
        "train",
        example / "graph.yaml",
        "--plugin-path build -o m.fovea --data",
        photos / "train",
    )
    save(stripes("vertical"), "one.png")
    done = run(
        command, "predict m.fovea one.png --plugin-path build --export profiles:columns --out ."
    )
    assert done.stdout.split()[1] == "vertical"
    assert np.allclose(np.load("profiles.columns.npy"), np.mean(stripes("vertical"), axis=0) / 255)


def test_an_embedding_program_needs_only_the_runtime(prefix, model):
    build(
        prefix / "share/fovea/examples/embed",
        Path(f"-DCMAKE_PREFIX_PATH={prefix}"),
        "-DCMAKE_SKIP_RPATH=ON",
    )
    run("cmake --install", BUILD, "--component runtime --prefix app")
    write_video("camera.avi", list(ANGLES))
    for mode in ("", "grey"):
        done = run("env LD_LIBRARY_PATH=app/lib build/watch", model, "camera.avi", mode)
        assert [line.split()[0] for line in done.stdout.splitlines()] == list(ANGLES)
