import json

import jsonschema
import pytest
import yaml
from helpers import SOURCE, fovea, needs

SCHEMA = json.loads((SOURCE / "docs/graph.schema.json").read_text())


@needs("boosting", "onnx", "torch")
@pytest.mark.parametrize(
    "option, page", [("--markdown", "nodes.md"), ("--schema", "graph.schema.json")]
)
def test_generated_docs_are_current(option, page):
    assert fovea("nodes", option).stdout == (SOURCE / "docs" / page).read_text(), (
        "run scripts/update-docs"
    )


def test_the_schema_accepts_the_shipped_graphs():
    graphs = list(SOURCE.glob("graphs/*/*.yaml"))
    assert graphs
    for graph in graphs:
        jsonschema.validate(yaml.safe_load(graph.read_text()), SCHEMA)


@pytest.mark.parametrize(
    "old, new",
    [
        ("step: 3", "stepp: 3"),
        ("step: 3", "step: 0"),
        ("[2, 4]", "[2, x]"),
        ("kernel: chi2", "kernel: rbf"),
        ("codebook.kmeans", "codebook.kmean"),
        ("truth:", "labels:"),
        ("outputs", "output"),
    ],
)
def test_the_schema_catches_mistakes(old, new):
    text = (SOURCE / "graphs/classify/phow.yaml").read_text()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text.replace(old, new)), SCHEMA)
