"""Window detectors, inspection, constellations, the Bayesian network and the Boltzmann machine."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from helpers import fovea, predictions, results, save
from PIL import Image
from scenes import texture, write_scenes
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import logsumexp
from sklearn.metrics import mutual_info_score
from sklearn.neural_network import BernoulliRBM
from tables import fitted, output


def state(name):
    with zipfile.ZipFile("model.fovea") as archive:
        return np.load(io.BytesIO(archive.read(f"states/model/{name}.npy")))


@pytest.mark.parametrize("graph", ["dpm", "cascade", "window_mlp"])
def test_the_other_window_detectors(graph):
    split = (
        "--train",
        write_scenes("train", range(30)),
        "--test",
        write_scenes("test", range(100, 110)),
    )
    done = fovea(f"run detect/{graph} --json --out out", *split)
    assert json.loads(done.stdout)["metrics"]["map"] > 0.85
    assert "the report lacks" not in done.stderr


def write_parts(folder, kinds, seed):
    random = np.random.default_rng(seed)
    for i, kind in enumerate(kinds):
        part = random.normal(120, 5, (301, 403))
        part[:, 300 + i :] += 70
        if kind != "OK":
            part[200:216, 100:116] += random.normal(0, 25, (16, 16)) if kind == "pit" else -25
        save(Image.fromarray(part.astype(np.uint8)), f"{folder}/{kind}/{i}.png")


@pytest.mark.parametrize(
    "defects, answer", [([], "defect"), (["pit"] * 4, "pit"), (["pit", "stain"] * 3, "defect")]
)
def test_inspection_finds_defects_and_shows_where(defects, answer):
    write_parts("train", ["OK"] * 10 + defects, 0)
    write_parts("test", ["OK", "pit", "stain"] * 3, 1)
    found = results("run classify/inspect --train train --test test -o m.fovea")
    assert found["metrics"] == {"roc_auc": 1, "equal_error_rate": 0, "accuracy": 1}
    lines = predictions(
        "m.fovea test/OK/0.png test/stain/2.png --out out --set pictures.format=png"
    )
    assert [line["label"] for line in lines] == ["OK", answer]
    heat = np.array(Image.open("out/pictures/2.png"), int)
    is_red = heat[..., 0] - heat[..., 1] > 100
    # A tile also sees the strongest gradient within 40 pixels, so a defect has a halo.
    assert is_red[200:216, 100:116].any() and is_red.sum() == is_red[144:272, 44:172].sum()


def test_inspection_asks_which_class_is_good():
    write_parts("train", ["OK"] * 4, 0)
    shutil.move("train/OK", "train/fine")
    call = "train classify/inspect --data train -o m.fovea"
    assert "--set good=NAME" in fovea(call, status=1).stderr
    fovea(call, "--set good=fine")


def write_arrangements(folder, counts, seed):
    """Both objects have the same three parts, so only their places tell them apart."""
    random = np.random.default_rng(seed)
    parts = [texture(number).crop((60, 60, 100, 100)) for number in range(3)]
    layouts = {
        "a": [(0, 0), (42, 0), (20, 42)],
        "b": [(42, 42), (0, 42), (20, 0)],
        "background": [],
    }
    for name, count in counts.items():
        for i in range(count):
            picture = texture(1000 + int(random.integers(1e6))).resize((160, 130))
            origin = random.integers(0, [75, 45])
            for part, place in zip(parts, layouts[name], strict=False):
                picture.paste(part, tuple(origin + place + random.integers(0, 3, 2)))
            save(picture, f"{folder}/{name}/{i}.png")


def test_a_constellation_is_learnt_from_labels_alone():
    write_arrangements("train", {"a": 14, "b": 14, "background": 14}, 0)
    write_arrangements("test", {"a": 10, "b": 10, "background": 10}, 1)
    found = results(
        "run classify/constellation --train train --test test",
        "--set sift.step=3 --set sift.bin_sizes=[8]",
    )
    assert found["metrics"]["accuracy"] > 0.85
    shutil.copytree("train/a", "alone/a")
    assert (
        "'background'"
        in fovea("train classify/constellation --data alone -o m.fovea", status=1).stderr
    )


def chained_bits(count, seed):
    """Each bit mostly copies an earlier one, or in class 1 inverts it."""
    random = np.random.default_rng(seed)
    labels = random.integers(0, 2, count)
    bits = random.integers(0, 2, (count, 7))
    for k, parent in enumerate([0, 0, 1, 1, 3, 2], 1):
        bits[:, k] = bits[:, parent] ^ labels ^ (random.random(count) < 0.04 * k)
    return bits, labels


def test_the_bayesian_network_is_that_of_the_textbook():
    bits, labels = chained_bits(500, 0)
    fitted(
        "{use: classifier.tree_bayes, in: {vectors: x, labels: data.labels}}",
        np.uint8(255 * bits),
        labels,
    )
    sets = [bits[labels == label] for label in (0, 1)]
    information = [
        [
            sum(len(s) * mutual_info_score(s[:, i], s[:, j]) for s in sets) * (i < j)
            for j in range(7)
        ]
        for i in range(7)
    ]
    edges = {
        frozenset(edge)
        for edge in zip(*minimum_spanning_tree(-np.array(information)).nonzero(), strict=True)
    }
    parents = state("parents")
    assert {frozenset((k, parents[k])) for k in range(1, 7)} == edges

    def log_joint(row, own):
        given = [own if k == 0 else own[own[:, parents[k]] == row[parents[k]]] for k in range(7)]
        chances = [((s[:, k] == row[k]).sum() + 1) / (len(s) + 2) for k, s in enumerate(given)]
        return np.log(len(own)) + np.log(chances).sum()

    new, _ = chained_bits(20, 1)
    expected = [log_joint(row, sets[1]) - log_joint(row, sets[0]) for row in new]
    assert output(np.uint8(255 * new))[:, 1] == pytest.approx(expected, abs=1e-3)


def test_the_boltzmann_machine_is_as_likely_as_scikit_learns():
    bits, _ = chained_bits(2000, 0)
    fitted(
        "{use: vector.rbm, in: x, with: {size: 12, epochs: 60, batch: 20, learning_rate: 0.1}}",
        np.uint8(255 * bits),
    )
    theirs = BernoulliRBM(12, learning_rate=0.1, batch_size=20, n_iter=60, random_state=0).fit(bits)
    every = (np.arange(128)[:, None] >> np.arange(7)) & 1

    def log_likelihood(weights, hidden, visible):
        def energy(rows):
            return rows @ visible + np.logaddexp(0, rows @ weights.T + hidden).sum(axis=1)

        return energy(bits).mean() - logsumexp(energy(every))

    ours = [state(name) for name in ["weights", "hidden_biases", "visible_biases"]]
    expected = log_likelihood(
        theirs.components_, theirs.intercept_hidden_, theirs.intercept_visible_
    )
    assert expected > 7 * np.log(0.5) + 0.3
    assert log_likelihood(*ours) > expected - 0.1
    assert output(np.uint8(255 * bits[:5])) == pytest.approx(
        1 / (1 + np.exp(-bits[:5] @ ours[0].T - ours[1])), abs=1e-5
    )
