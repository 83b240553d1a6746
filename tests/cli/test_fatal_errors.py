"""Failures that an item did not cause end the run with status 1."""

import os
from pathlib import Path

import pytest
from helpers import TEST_PLUGINS, fovea, save, stripes, write_graph


@pytest.fixture
def graph():
    for index in range(8):
        image = stripes("vertical", index, size=(21 if index == 3 else 20, 20))
        save(image, f"images/{index % 2}/{index}.png")
    return write_graph(
        [
            "faulty: {use: test.faulty, in: data, with: {width: 21}}",
            "x: {use: descriptor.colour_histogram, in: faulty}",
            "model: {use: classifier.nearest_mean, in: {vectors: x, labels: data.labels}}",
            "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
        ],
        "{prediction: model}",
    )


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("bad_alloc", "node 'faulty' failed: out of memory"),
        ("fatal", "node 'faulty' failed: device lost"),
        ("parallel_bad_alloc", "node 'faulty' failed: out of memory"),
        ("parallel_errno", "node 'faulty' failed: library error"),
        ("full_disk", "node 'faulty' failed: library error"),
        ("noexcept_bad_alloc", "out of memory"),
        ("exit", "called exit() in the node 'faulty' on images/1/3.png"),
        ("quick_exit", "called exit() in the node 'faulty' on images/1/3.png"),
    ],
)
def test_training_fails_and_writes_no_model(graph, fault, cause):
    command = f"train {graph} --data images -o m.fovea --threads 2 --set faulty.fault={fault}"
    stderr = fovea(command, "--plugin-path", TEST_PLUGINS, status=1).stderr
    assert cause in stderr and "skipped" not in stderr
    assert not Path("m.fovea").exists()


def test_tune_does_not_rank_the_remaining_candidates(graph):
    command = f"tune {graph} --data images --folds 2 --set faulty.fault=bad_alloc"
    done = fovea(command, "--grid faulty.width=0,21 --plugin-path", TEST_PLUGINS, status=1)
    assert "out of memory" in done.stderr and done.stdout == ""


@pytest.mark.parametrize("fault", ["bad_alloc", "exit"])
def test_prediction_fails_and_leaves_no_files(graph, fault):
    command = f"train {graph} --data images -o m.fovea --set faulty.width=0"
    fovea(command, "--plugin-path", TEST_PLUGINS)
    command = f"predict m.fovea images --set faulty.width=21 --set faulty.fault={fault}"
    fovea(command, "--export x --out out --plugin-path", TEST_PLUGINS, status=1)
    assert os.listdir("out") == []
