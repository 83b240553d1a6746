"""Follows each page of the manual from top to bottom.

A block tagged `sh` is run. One tagged with a language and a file name is written to that file.
One tagged `text` is part of what the command before it printed.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import ANGLES, SOURCE, save, stripes, write_video
from scenes import texture, write_scenes


@pytest.mark.parametrize(
    "page",
    [
        "tutorial",
        "classification",
        "experiments",
        "graphs",
        "detection",
        "matching",
        "plugins",
        "embedding",
    ],
)
def test_the_page_works_as_written(page, prefix, photos, monkeypatch):
    shutil.copytree(photos / "train", "photos")
    shutil.copytree(photos / "test", "new_photos")
    save(stripes("vertical"), "photo.jpg")
    write_video("clip.avi", list(ANGLES))
    write_scenes("labelled", range(12))
    write_scenes("new_labelled", range(100, 104))
    save(texture(1), "covers/book.png")
    save(texture(1).rotate(30, expand=True), "shelf.jpg")
    shutil.copytree(photos / "train/vertical", "parts/good")
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")

    text = (SOURCE / f"docs/{page}.md").read_text()
    blocks = re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    assert blocks
    printed = ""
    for index, (language, file, body) in enumerate(blocks):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(body)
        elif language == "text":
            assert body in printed
        else:
            assert language == "sh", f"nothing tests this block:\n{body}"
            done = subprocess.run(["bash", "-ec", body], capture_output=True, text=True)
            printed = done.stdout + done.stderr
            kind, _, shown = [*blocks, ("", "", "")][index + 1]
            shows_an_error = kind == "text" and shown.startswith("fovea: ")
            assert (done.returncode != 0) == shows_an_error, body + printed
