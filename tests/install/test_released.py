"""Models and plugins of each release keep working.

A directory of tests/released holds the models of one release with their predictions, and in
sdk.tar.gz its SDK headers, its template plugin and its C example.
"""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SOURCE, needs, results, run
from released.save_models import DIRECTORY, predict_probe

MODELS = sorted(DIRECTORY.glob("*/*.fovea"))
SDK_ARCHIVES = sorted(DIRECTORY.glob("*/sdk.tar.gz"))
OPTIONAL_PLUGINS = {"classify.convnet": ["torch"], "classify.onnx": ["onnx"]}


def add_tolerances(expected, key=""):
    """Rounding differs between instruction sets."""
    if isinstance(expected, dict):
        return {name: add_tolerances(value, name) for name, value in expected.items()}
    if isinstance(expected, list):
        return [add_tolerances(value, key) for value in expected]
    if isinstance(expected, float):
        return pytest.approx(expected, rel=0.002, abs=0.1 if key in ("box", "outline") else 0.002)
    return expected


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(
            model,
            id=f"{model.parent.name}/{model.stem}",
            marks=needs(*OPTIONAL_PLUGINS.get(model.stem, [])),
        )
        for model in MODELS
    ],
)
def test_a_released_model_predicts_the_same(model):
    expected = json.loads(model.with_suffix(".json").read_text())
    assert predict_probe(model.stem.replace(".", "/"), model) == add_tolerances(expected)


@pytest.mark.parametrize("archive", SDK_ARCHIVES, ids=lambda path: path.parent.name)
@pytest.mark.parametrize("headers", ["released", "current"])
def test_released_plugin_sources_compile_and_run(archive, headers, shades):
    shutil.unpack_archive(archive, "released")
    include_directory = (SOURCE if headers == "current" else Path("released")) / "sdk/include"
    template, c_example = Path("released/sdk/template/vectors"), Path("released/examples/c_plugin")
    Path("plugins").mkdir()
    flags = ("-shared -fPIC -pedantic-errors -I", include_directory)
    sources = "".join(path.read_text() for path in template.glob("nodes/*.cpp"))
    run("c++ -std=c++20 -o plugins/template.so", *flags, "-x c++ -", input=sources)
    run("cc -std=c99 -o plugins/histogram.so", *flags, c_example / "histogram.c")
    split = ("--train", shades / "train", "--test", shades / "test")
    for directory in (template, c_example):
        result = results("run", directory / "graph.yaml", "--plugin-path plugins", *split)
        assert result["metrics"]["accuracy"] == 1
