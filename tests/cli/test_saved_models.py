"""Saved models, with every kind of estimator among them, still give what they gave."""

import json
import zipfile

import numpy as np
import pytest
import yaml
from helpers import SOURCE, results
from models.make import outputs_of

FOLDER = SOURCE / "tests/models"
RECORDS = sorted(FOLDER.glob("*.json"))


def nodes_in(record):
    with zipfile.ZipFile(record.with_suffix(".fovea")) as archive:
        return {
            node["use"] for node in yaml.safe_load(archive.read("graph.yaml"))["nodes"].values()
        }


def test_every_estimator_is_in_a_saved_model():
    estimators = {node["name"] for node in results("nodes") if node["kind"] == "estimator"}
    assert estimators - set().union(*map(nodes_in, RECORDS)) == set()


@pytest.mark.parametrize("record", RECORDS, ids=lambda file: file.stem)
def test_the_model_gives_what_it_gave(record):
    if not nodes_in(record) <= {node["name"] for node in results("nodes")}:
        assert "networks" in record.name or "boosting" in record.name
        pytest.skip("built without its plugin")
    expected = json.loads(record.read_text())
    for name, values in outputs_of(record.with_suffix(".fovea"), expected).items():
        # Sums differ between processors, and those of 8-bit networks most.
        tolerance = (0.05 if "networks" in record.name else 0.002) * np.abs(expected[name]).max()
        assert values == pytest.approx(expected[name], abs=tolerance), name
