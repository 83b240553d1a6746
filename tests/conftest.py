import os

import pytest
from helpers import fovea, write_classes


@pytest.fixture(autouse=True, scope="session")
def without_a_cache():
    """With one, a second run would prove nothing. Its own tests turn it on."""
    os.environ["FOVEA_CACHE_GB"] = "0"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FOVEA_PLUGIN_PATH", raising=False)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder with train/ and test/, each holding the same three classes."""
    root = tmp_path_factory.mktemp("photos")
    write_classes(root / "train", per_class=8, seed=0)
    write_classes(root / "test", per_class=4, seed=1)
    return root


@pytest.fixture(scope="session")
def model(photos, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "phow.fovea"
    fovea("train classify/phow --set words.size=30 --data", photos / "train", "-o", file)
    return file
