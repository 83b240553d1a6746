"""CSV and CIFAR-10 data sets, and images with several labels."""

from pathlib import Path

import numpy as np
import pytest
from helpers import fovea, predictions, results, save, write_graph
from PIL import Image
from sklearn.metrics import average_precision_score

CLEAN = "path,label\n{a},cat\n{b},dog\n{c},cat\n"
FILES = {"a": "in/a.png", "b": "in/b.png", "c": "in/c.png"}


@pytest.fixture
def images():
    for shade, file in enumerate(FILES.values()):
        save(Image.new("L", (4, 4), 80 * shade), file)


def model_from(text):
    Path("set.csv").write_bytes(text.format(**FILES).encode())
    fovea(
        "train classify/tiny_knn --set model.k=1 --set pixels.centre=no --strict "
        "--data set.csv -o m.fovea"
    )
    return Path("m.fovea").read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffPath;Label\r\n{a};cat\r\n{b};dog\r\n;\r\n\r\n{c};cat",
        'Pets, spring\n\n"File Name", "Class",notes\n"{a}" , cat,"x, ""y""\nz"\n{b},dog,\n'
        "{c},cat\n",
        "label\tweight\timage\rcat\t1,5\t{c}\rdog\t2\t{b}\rcat\t3\t{a}\r",
        "{a},cat\n{b},dog\n{c},cat\n",
        "sep=;\npath;species\nin\\a.png;cat\nin\\b.png;dog\npath;species\nin\\c.png;cat\n",
        ",path,label\n0,{a},cat\n1,{b},dog\n2,{c},cat\n3,{c},cat\n4,in/new.png,\n",
        "path,cat,dog\n{a},1,0\n{b},FALSE,TRUE\n{c},1.0,\n",
    ],
)
def test_a_table_as_people_save_it(images, text):
    assert model_from(text) == model_from(CLEAN)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("photo,label\nx,cat\n", "no column of images"),
        ("path,age,colour\nin/a.png,3,red\n", "no column of classes"),
        ("path,cat,dog\nin/a.png,1,n/a\n", "row 2 has 'n/a' under 'dog'"),
        ("path,label,Label\nin/a.png,cat,dog\n", "two columns named"),
        ('path,label\r\nin/a.png,cat\r\n\r\n"in/b.png,dog\r\n', "row 4 has a quote"),
        ("path,label\nin/a.png,cat,dog\n", "row 2 has 3 cells"),
        ("path,label\n,cat\n", "row 2 names no image"),
        ("", "no column of images"),
    ],
)
def test_a_table_that_is_unclear_is_explained(images, text, cause):
    Path("set.csv").write_bytes(text.encode())
    assert cause in fovea("train classify/tiny_knn --data set.csv -o m.fovea", status=1).stderr


def test_classes_that_differ_only_in_case_are_pointed_out(images):
    Path("set.csv").write_text(CLEAN.replace("{c},cat", "{c},Cat").format(**FILES))
    said = fovea("train classify/tiny_knn --set model.k=1 --data set.csv -o m.fovea").stderr
    assert "'cat' and 'Cat' count as two classes" in said


def test_predictions_as_csv_read_back(images):
    model_from(CLEAN.replace("dog", "-dog"))
    Path("said.csv").write_text(fovea("predict m.fovea set.csv --csv").stdout)
    assert results("eval m.fovea --data said.csv")["tables"]["per_class"]["rows"] == ["-dog", "cat"]


def test_cifar_batches():
    random = np.random.default_rng(0)
    records = random.integers(0, 256, (6, 4, 3073), np.uint8)
    records[..., 0] = [0, 3, 3, 9]
    Path("cifar").mkdir()
    for name, batch in zip(
        [*(f"data_batch_{i}" for i in range(1, 6)), "test_batch"], records, strict=True
    ):
        batch.tofile(f"cifar/{name}.bin")
    found = results("run classify/tiny_knn --train cifar --test cifar")
    assert (found["training"]["items"], found["items"]) == (20, 4)
    assert found["tables"]["per_class"]["rows"] == ["airplane", "cat", "truck"]
    fovea(
        "predict",
        write_graph([], "{image: data.image}"),
        "cifar/test_batch.bin --export data --out .",
    )
    planes = records[5, :, 1:].reshape(4, 3, 32, 32)
    assert np.array_equal(
        np.load("data.npy").reshape(4, 32, 32, 3), planes[:, ::-1].transpose(0, 2, 3, 1)
    )
    Path("short.bin").write_bytes(records[0].tobytes()[:-1])
    assert (
        "cut short"
        in fovea("run classify/tiny_knn --train cifar --test short.bin", status=1).stderr
    )


def write_tagged(name, count, seed):
    """Each of three labels lights its own column of a noisy image."""
    random = np.random.default_rng(seed)
    truth = random.random((count, 3)) < 0.4
    rows = []
    for i, own in enumerate(truth):
        pixels = (80 + 60 * own + random.normal(0, 30, (4, 3))).clip(0, 255).astype(np.uint8)
        save(Image.fromarray(pixels), f"{name}/{i:03}.png")
        rows.append(f'{i:03}.png,"{", ".join(np.array(list("abc"))[own])}"\n')
    Path(f"{name}.csv").write_text("file,tags\n" + "".join(rows))
    return truth


@pytest.mark.parametrize(
    "name",
    [
        "boosted_trees",
        "forest",
        "kernel_svm",
        "knn",
        "linear_svm",
        "naive_bayes",
        "perceptron",
        "softmax",
    ],
)
def test_several_labels_an_image(name):
    write_tagged("train", 200, 0)
    truth = write_tagged("test", 60, 1)
    nodes = [
        "x: {use: descriptor.pixels, in: data.image}",
        f"model: {{use: classifier.{name}, in: {{vectors: x, labels: data.labels}}}}",
        "tags: {use: labels.choose, in: {scores: model, labels: data.labels}, "
        "fit: {hold_out: 0.3}}",
        "score: {use: evaluator.labels, in: {scores: tags, truth: data.labels}}",
    ]
    found = results(
        "run",
        write_graph(nodes, "{prediction: tags}"),
        "--train train.csv --test test.csv -o m.fovea",
    )
    said = predictions("m.fovea test.csv --all-scores")
    scores = np.array([list(line["scores"].values()) for line in said])
    assert found["metrics"]["map"] == pytest.approx(average_precision_score(truth, scores))
    assert found["metrics"]["frequency_baseline"] == pytest.approx(truth.mean())
    assert np.mean([[c in line["labels"] for c in "abc"] for line in said] == truth) > 0.85


@pytest.mark.parametrize(
    "text, expected_message",
    [
        ("path,label,patient\n{a},cat,1\n", "the columns are path, label, patient"),
        ("path,label,pateint\n{a},cat,\n", "that column is empty"),
        ("{a},cat\n", "the table has no header"),
    ],
)
def test_a_missing_group_column_is_an_error(images, text, expected_message):
    Path("set.csv").write_text(text.format(**FILES))
    command = "run classify/tiny_knn --set data.group_column=pateint --test-fraction 0.5 --train"
    assert expected_message in fovea(command, "set.csv", status=1).stderr


def test_group_column_requires_a_table_only_for_training(photos):
    train = "train classify/tiny_knn --set data.group_column=patient -o m.fovea --data"
    assert "is not a CSV file" in fovea(train, photos / "train", status=1).stderr
    rows = [f"{file},{file.parent.name}" for file in sorted(photos.glob("test/*/*.jpg"))]
    Path("grouped.csv").write_text("path,label,patient\n" + "".join(f"{row},1\n" for row in rows))
    Path("plain.csv").write_text("path,label\n" + "\n".join(rows))
    fovea(train, "grouped.csv")
    for data in (photos / "train", "plain.csv"):
        fovea("eval m.fovea --data", data)


def test_the_label_column_can_also_be_the_group_column(images):
    Path("set.csv").write_text("path,label,age\n{a},cat,3\n{b},dog,4\n".format(**FILES))
    assert set(results("data set.csv --set data.group_column=label")["classes"]) == {"cat", "dog"}
