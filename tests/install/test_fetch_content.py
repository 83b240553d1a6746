import json
import shutil
from pathlib import Path

from helpers import SOURCE, run

PROJECT = """cmake_minimum_required(VERSION 4.4)
project(consumer C CXX)
include(FetchContent)
FetchContent_Declare(Fovea SOURCE_DIR "{source}")
FetchContent_MakeAvailable(Fovea)
fovea_add_plugin(histogram ${{fovea_SOURCE_DIR}}/examples/c_plugin/histogram.c)
add_executable(program program.cpp)
target_link_libraries(program PRIVATE Fovea::fovea)
"""
PROGRAM = """#include <fovea/model.hpp>
int main(int, char** argv) {
  const unsigned char pixel = 0;
  return fovea::Model::load(argv[1]).predict({&pixel, 1, 1}).scores.size() != 3;
}
"""


def test_a_project_fetches_builds_and_installs_fovea(
    photos, model, build_directory, cmake_settings
):
    Path("CMakeLists.txt").write_text(PROJECT.format(source=SOURCE))
    Path("program.cpp").write_text(PROGRAM)

    without = [f"CMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["CURL", "OpenMP"]]
    definitions = [f"-D{setting}" for setting in cmake_settings + without]
    run("cmake -G Ninja -B", build_directory, *definitions)
    Path("build").symlink_to(build_directory)
    run("cmake --build build --parallel 2")
    run("build/program", model)
    run("build/_deps/fovea-build/bin/fovea nodes histogram.values --plugin-path build")

    run("cmake --install build --prefix installed")
    shutil.rmtree(build_directory)
    assert all(file.resolve().is_relative_to(Path.cwd()) for file in Path("installed").rglob("*"))
    said = run("installed/bin/fovea check classify/finetune", status=2).stderr
    assert "without ONNX Runtime" in said and "without LibTorch" in said
    split = ("--train", photos / "train", "--test", photos / "test")
    done = run("installed/bin/fovea run classify/phow --set words.size=30 --json", *split)
    assert json.loads(done.stdout)["metrics"]["accuracy"] == 1
