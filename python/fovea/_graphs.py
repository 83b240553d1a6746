"""Graphs, and the models that fitting them gives."""

from __future__ import annotations

import json
import logging
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._images import Box, Image, Images, Path, data_of, is_path, item_of
from ._nodes import FunctionNode, function_nodes
from ._predictions import Prediction, prediction_of
from ._values import Value


class FoveaWarning(UserWarning):
    """What the command line prints as a warning, such as a skipped image."""


def report(is_warning: bool, text: str) -> None:
    if is_warning:
        warnings.warn(text, FoveaWarning, stacklevel=3)
    else:
        logging.getLogger("fovea").info("%s", text)


def spelt(setting: Any) -> str:
    """As `--set` takes it. A list is YAML, of which JSON is a part."""
    if is_path(setting):
        return os.fsdecode(setting)
    return json.dumps(
        setting,
        ensure_ascii=False,
        default=lambda odd: os.fspath(odd) if is_path(odd) else odd.tolist(),
    )


@dataclass(frozen=True)
class Context:
    """All but the graph that an engine is made from."""

    threads: int
    memory: str | None
    strict: bool
    cache: bool
    plugin_paths: Sequence[Path]
    nodes: Sequence[FunctionNode]

    def engine(
        self,
        name: Path,
        is_graph: bool,
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> _core.Engine:
        if self.threads < 0:
            raise ValueError(f"threads must be at least 0, not {self.threads}")
        return _core.Engine(
            os.fsencode(name),
            is_graph,
            [os.fsencode(f"{key}={spelt(setting)}") for key, setting in (settings or {}).items()],
            seed,
            [os.fsencode(path) for path in self.plugin_paths],
            [node.declared() for node in self.nodes],
            _core.Options(self.threads, self.memory or "", self.strict, self.cache, report),
        )

    def for_graph(self, engine: _core.Engine) -> Context:
        """Without the functions that the graph does not use, which might not pickle."""
        yaml = engine.yaml()
        return replace(self, nodes=[node for node in self.nodes if f"use: {node.name}\n" in yaml])


class Graph:
    """A graph file or a shipped graph, such as "classify/phow".

    `settings` holds what `--set` would, such as {"model.c": 1}. The other arguments are the
    command line's options.
    """

    def __init__(
        self,
        name: Path,
        settings: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        threads: int = 0,
        memory: str | None = None,
        strict: bool = False,
        cache: bool = True,
        plugin_paths: Sequence[Path] = (),
    ) -> None:
        context = Context(threads, memory, strict, cache, plugin_paths, [*function_nodes.values()])
        self._arguments = (name, True, dict(settings or {}), seed)
        self._engine = context.engine(*self._arguments)
        self._context = context.for_graph(self._engine)

    def fit(
        self,
        images: Images,
        labels: Iterable[Any] | None = None,
        *,
        boxes: Iterable[Iterable[Box]] | None = None,
        per_class: int = 0,
        until: str | None = None,
    ) -> Model:
        """`images` is the path of a data set, or images with their `labels` or `boxes`.

        A label becomes text, and an image may have a list of them. A box is x1, y1, x2, y2 and a
        label. With `until`, the model ends at that node, and nothing after it is fitted.
        """
        engine = self._engine.cut_at(until) if until else self._engine
        fitted, results = engine.fit(data_of(images, labels, boxes), max(per_class, 0))
        return Model(fitted, self._context, json.loads(results))

    def __getstate__(self) -> Any:
        return self._context, self._arguments

    def __setstate__(self, state: Any) -> None:
        self._context, self._arguments = state
        self._engine = self._context.engine(*self._arguments)


class Model:
    """From `Graph.fit` or `load`. Any number of threads may use one at once.

    Arrays are grey or BGR, as OpenCV has them. Pillow's images are converted.
    """

    def __init__(
        self, engine: _core.Engine, context: Context, training: dict[str, Any] | None = None
    ) -> None:
        self._engine, self._context = engine, context
        self.classes: list[str] = engine.classes()
        self.training = training
        """What `fovea train --json` prints, if the model was fitted and not loaded."""

    def predict(self, image: Image) -> Prediction:
        """For one image. It raises Error if that cannot be read."""
        item = item_of(image, b"the image")
        if item[0] is None and os.path.isdir(item[1]):
            raise _core.UsageError(f"{image} is a folder; use predict_all")
        return prediction_of(self._engine.predict(item), os.fsdecode(item[1]))

    def predict_all(self, images: Images) -> list[Prediction]:
        """For a folder, a video or images, in parallel. One that fails has an `error`."""
        outcomes = self._engine.predict_all(data_of(images), [])
        return [prediction_of(raw, path, frame, error) for path, frame, error, raw, _ in outcomes]

    def evaluate(
        self,
        images: Images,
        labels: Iterable[Any] | None = None,
        *,
        boxes: Iterable[Iterable[Box]] | None = None,
        per_class: int = 0,
    ) -> dict[str, Any]:
        """What `fovea eval --json` prints. The arguments are those of `Graph.fit`."""
        results: dict[str, Any] = json.loads(
            self._engine.evaluate(data_of(images, labels, boxes), max(per_class, 0))
        )
        return results

    def outputs(self, images: Images, node: str) -> list[Value]:
        """For each image, the output of "node" or "node.port". It raises Error if one fails."""
        values = []
        for path, _, error, _, taps in self._engine.cut_at(node).predict_all(
            data_of(images), [node]
        ):
            if error:
                raise _core.Error(f"{path}: {error}")
            values.append(Value(*taps[0]))
        return values

    def transform(self, images: Images, node: str) -> NDArray[Any]:
        """The same as a matrix, with each image's main array as one row."""
        rows = [value.array.ravel() for value in self.outputs(images, node)]
        if len({len(row) for row in rows}) > 1:
            raise _core.UsageError(
                f"the output of '{node}' differs in size between images; use outputs"
            )
        return np.stack(rows)

    def save(self, file: Path) -> None:
        self._engine.save(os.fsencode(file))

    def __getstate__(self) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            self.save(f"{folder}/model.fovea")
            with open(f"{folder}/model.fovea", "rb") as file:
                return file.read(), self._context, self.training

    def __setstate__(self, state: Any) -> None:
        saved, self._context, self.training = state
        with tempfile.NamedTemporaryFile(suffix=".fovea") as file:
            file.write(saved)
            file.flush()
            self._engine = self._context.engine(file.name, False)
        self.classes = self._engine.classes()


def load(
    name: Path,
    settings: Mapping[str, Any] | None = None,
    *,
    threads: int = 0,
    memory: str | None = None,
    strict: bool = False,
    cache: bool = True,
    plugin_paths: Sequence[Path] = (),
) -> Model:
    """Opens a model file, or a graph with nothing to fit. The arguments are those of Graph."""
    context = Context(threads, memory, strict, cache, plugin_paths, [*function_nodes.values()])
    engine = context.engine(name, False, settings)
    return Model(engine, context.for_graph(engine))
