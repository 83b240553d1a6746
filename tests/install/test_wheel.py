import json
import sys
from pathlib import Path

import pytest
from helpers import BUILD, SOURCE, run

PROGRAM = """import fovea, sys
model = fovea.Graph("classify/phow", {"words.size": 30}).fit(sys.argv[1])
print(model.evaluate(sys.argv[2])["metrics"]["accuracy"])
try:
    fovea.Graph("classify/phow", {"words.size": 0})
except fovea.Error as error:
    print("size" in str(error))
"""


@pytest.mark.skipif(not (BUILD / "python").exists(), reason="built without the Python package")
def test_a_wheel_runs_in_a_clean_environment(photos, monkeypatch, build_directory, cmake_settings):
    run(Path(sys.executable), "-m venv clean")
    run(
        "clean/bin/pip wheel --no-deps --wheel-dir .",
        Path(f"--config-settings=build-dir={build_directory}"),
        *(f"--config-settings=cmake.define.{setting}" for setting in cmake_settings),
        SOURCE,
    )
    run("clean/bin/pip install", *Path().glob("*.whl"))
    Path("program.py").write_text(PROGRAM)
    # As when another module has loaded the distribution's older C++ runtime first.
    monkeypatch.setenv("LD_PRELOAD", str(next(Path("/usr/lib").glob("*-gnu/libstdc++.so.6"))))
    done = run("clean/bin/python program.py", photos / "train", photos / "test")
    assert done.stdout.split() == ["1.0", "True"]
    done = run(
        "clean/bin/fovea run classify/phow --set words.size=30 --json --train",
        photos / "train",
        "--test",
        photos / "test",
    )
    assert json.loads(done.stdout)["metrics"]["accuracy"] == 1
    assert list(Path("clean").glob("lib/*/site-packages/fovea/py.typed"))
