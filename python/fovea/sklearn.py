"""Graphs as scikit-learn estimators. X holds paths or images.

A node's parameter is named with two underscores for each dot: `model__c` is `--set model.c`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ._core import Error, UsageError
from ._graphs import Graph, Model
from ._images import Path, is_path

__all__ = ["FoveaClassifier", "FoveaTransformer"]

Self = TypeVar("Self", bound="GraphEstimator")


def samples(X: Any) -> Any:
    """A table of one column gives that column."""
    if is_path(X):
        raise TypeError("X must list the images; fovea.Graph reads a data set from one path")
    table = X.to_numpy() if hasattr(X, "to_numpy") else X
    is_column = (
        isinstance(table, np.ndarray) and table.dtype.kind in "OU" and table.shape[1:] == (1,)
    )
    return table[:, 0] if is_column else table


class GraphEstimator(BaseEstimator):  # type: ignore[misc]
    graph: Path
    settings: Mapping[str, Any] | None
    seed: int
    threads: int
    plugin_paths: Sequence[Path]
    model_: Model

    def set_params(self: Self, **params: Any) -> Self:
        own = self.get_params(deep=False)
        super().set_params(**{key: value for key, value in params.items() if key in own})
        for key in params.keys() - own.keys():
            self.settings = {**(self.settings or {}), key.replace("__", "."): params[key]}
        return self

    def _fit(self, X: Any, y: Any, until: str | None = None) -> None:
        graph = Graph(
            self.graph,
            self.settings,
            seed=self.seed,
            threads=self.threads,
            plugin_paths=self.plugin_paths,
        )
        self.model_ = graph.fit(samples(X), y, until=until)


class FoveaClassifier(ClassifierMixin, GraphEstimator):  # type: ignore[misc]
    """A graph whose prediction is scores. The fitted model is `model_`."""

    def __init__(
        self,
        graph: Path = "classify/phow",
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        threads: int = 0,
        plugin_paths: Sequence[Path] = (),
    ) -> None:
        self.graph, self.settings = graph, settings
        self.seed, self.threads, self.plugin_paths = seed, threads, plugin_paths

    def fit(self, X: Any, y: Any) -> FoveaClassifier:
        self.classes_, codes = np.unique(column_or_1d(y), return_inverse=True)
        self._fit(X, [str(self.classes_[code]) for code in codes])
        return self

    def _scores(self, X: Any) -> NDArray[np.float32]:
        check_is_fitted(self)
        predictions = self.model_.predict_all(samples(X))
        for each in predictions:
            if each.error:
                raise Error(f"{each.path}: {each.error}")
            if len(each.scores) != len(self.classes_):
                raise UsageError(f"{self.graph} gives no score for each class")
        places = {name: place for place, name in enumerate(self.model_.classes)}
        scores: NDArray[np.float32] = np.stack([each.scores for each in predictions])
        return scores[:, [places[str(label)] for label in self.classes_]]

    def decision_function(self, X: Any) -> NDArray[np.float32]:
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Any:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]


class FoveaTransformer(TransformerMixin, GraphEstimator):  # type: ignore[misc]
    """The output of one node as a row for each image. Only what that node needs is fitted."""

    def __init__(
        self,
        graph: Path = "classify/phow",
        node: str = "chi2",
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        threads: int = 0,
        plugin_paths: Sequence[Path] = (),
    ) -> None:
        self.graph, self.node, self.settings = graph, node, settings
        self.seed, self.threads, self.plugin_paths = seed, threads, plugin_paths

    def fit(self, X: Any, y: Any = None) -> FoveaTransformer:
        self._fit(X, y, self.node)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.model_.transform(samples(X), self.node)
