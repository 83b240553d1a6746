"""Visual recognition pipelines as YAML graphs of plugins."""

from ._core import Error, UsageError
from ._core import version as __version__
from ._graphs import FoveaWarning, Graph, Model, load
from ._nodes import Node, node
from ._predictions import Detection, Prediction
from ._values import Value

__all__ = [
    "Detection",
    "Error",
    "FoveaWarning",
    "Graph",
    "Model",
    "Node",
    "Prediction",
    "UsageError",
    "Value",
    "__version__",
    "load",
    "node",
]
