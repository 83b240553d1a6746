import re
import tempfile
from pathlib import Path

import pytest
from helpers import BUILD, run, save
from PIL import Image


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake --install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def shades(tmp_path):
    """Classes that differ in brightness alone."""
    for split, offset in [("train", 0), ("test", 3)]:
        for name, value in [("dark", 16), ("light", 200)]:
            save(Image.new("L", (16, 16), value + offset), tmp_path / split / name / "0.png")
    return tmp_path


@pytest.fixture
def build_directory():
    """A sibling of the main build, so that ccache sees the same relative paths to the sources."""
    with tempfile.TemporaryDirectory(dir=BUILD.parent) as directory:
        yield Path(directory)


@pytest.fixture
def cmake_settings():
    """The NAME=VALUE settings with which ccache has nearly every object from the main build."""
    names = "BUILD_TYPE|CXX_COMPILER|CXX_COMPILER_LAUNCHER|COMPILE_WARNING_AS_ERROR"
    cache = (BUILD / "CMakeCache.txt").read_text()
    return ["".join(pair) for pair in re.findall(rf"^(CMAKE_(?:{names})):\w+(=.*)", cache, re.M)]
