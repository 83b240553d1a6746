import json
import os

import numpy as np
import pytest
from helpers import SOURCE, fovea, results
from scenes import write


def random_case(seed):
    """Few distinct values, so that overlaps, scores and areas land on the boundaries."""
    random = np.random.RandomState(seed)  # its numbers are the same in every NumPy
    pick = lambda values: values[random.randint(len(values))]  # noqa: E731
    images = [int(i) for i in random.permutation(50)[:8]]
    truth, found = [], []
    for image in images:
        for _ in range(random.randint(8)):
            box = [pick([0, 8, 16.1]), pick([0, 8]), pick([16, 32, 40, 96, 120]), pick([32, 96])]
            common = {"image_id": image, "category_id": pick([1, 2, 5])}
            area = box[2] * box[3] * pick([1, 1, 0.5])
            crowd = int(random.rand() < 0.15)
            truth.append(
                {**common, "id": len(truth) + 1, "bbox": box, "area": area, "iscrowd": crowd}
            )
            for _ in range(pick([0, 1, 3, 3, 60])):
                moved = [
                    box[0] + pick([0, 0, 4]),
                    box[1],
                    box[2] * pick([1, 0.5, 0.75, 0.9]),
                    box[3],
                ]
                label = pick([common["category_id"]] * 4 + [1, 9])
                found.append(
                    {
                        **common,
                        "category_id": label,
                        "bbox": moved,
                        "score": random.randint(20) / 10 - 0.5,
                    }
                )
    categories = [{"id": i, "name": f"c{i}"} for i in (1, 2, 5, 9)]
    return {
        "info": {},
        "images": [{"id": i} for i in images],
        "categories": categories,
        "annotations": truth,
    }, found


@pytest.mark.parametrize("seed", range(20))
def test_coco_figures_equal_those_of_pycocotools(seed):
    """`benchmarks/scoring.py --record` writes the file, from pycocotools."""
    truth, found = random_case(seed)
    expected = json.loads((SOURCE / "tests/cli/pycocotools_figures.json").read_text())[seed]
    call = (
        "score --metric coco --truth",
        write("t.json", truth),
        "--detections",
        write("d.json", found),
    )
    assert list(results(*call)["metrics"].values()) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize("extra", [{}, {"note": "},{" * 9}, {"parts": [{"a": 1}] * 9}])
def test_a_long_file_scores_like_a_short_one(extra):
    """It is read in pieces, whose ends may fall inside a detection."""
    truth, found = random_case(0)
    call = ("score --metric coco --detections d.json --truth", write("t.json", truth))
    write("d.json", found)
    expected = results(*call)["metrics"]
    write("d.json", [{**extra, **entry, "padding": " " * 3000} for entry in found])
    assert os.path.getsize("d.json") > 1_100_000
    assert results(*call)["metrics"] == expected


def voc(metric):
    return results(f"score --truth truth --detections found --metric {metric}")


def test_voc_matches_a_case_worked_by_hand():
    write(
        "truth/a.txt",
        "tv set 1 1 10 10\ntv set 21 1 30 10\ntv set 41 1 50 10 difficult\ncat 1 1 5 5",
    )
    write("truth/b.txt", "tv set 1 1 10 10\ntv set 61 1 70 10")
    write(
        "found/a.txt",
        "\n".join(
            [
                "tv set 0.9 1 1 10 10",  # a hit
                "tv set 0.8 1 1 10 9",  # the same object again
                "tv set 0.7 41 1 50 10",  # difficult: neither
                "tv set 0.5 21 1 30 5",  # exactly half, with both ends included
            ]
        ),
    )
    write("found/b.txt", "tv set 0.6 1 1 10 4\ntv set 0.4 1 1 10 10")  # too small; a hit
    # Hits at ranks 1, 4 and 5, of 4 objects: the precisions 1, 1/2, 3/5 become 1, 3/5, 3/5.
    found = voc("voc12")
    assert found["tables"]["per_class"]["cells"] == [[1, 0, 0], [4, pytest.approx(2.2 / 4), 0.75]]
    assert found["metrics"]["map"] == pytest.approx(2.2 / 8)
    assert found["tables"]["precision_at_recall"]["cells"][1][25:27] == [1, 0.6]
    assert voc("voc07")["metrics"]["map"] == pytest.approx((3 + 5 * 0.6) / 11 / 2)
    proposals = voc("proposals")["metrics"]
    assert proposals["recall"] == pytest.approx((0 + 3 / 4) / 2)
    assert proposals["mabo"] == pytest.approx((25 / 90 + 2.5 / 4) / 2)


def test_no_detections_score_zero_and_strange_images_are_refused():
    truth = write("t.json", random_case(0)[0])
    assert (
        results("score --metric coco --truth", truth, "--detections", write("d.json", []))[
            "metrics"
        ]["ap"]
        == 0
    )
    write("d.json", [{"image_id": 99, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}])
    done = fovea("score --metric coco --detections d.json --truth", truth, status=1)
    assert "d.json: [0]: the truth has no image '99'" in done.stderr


def test_detections_with_no_class_of_the_truth_are_an_error():
    write("truth/a.txt", "cat 1 1 5 5")
    write("found/a.txt", "Katze 0.9 1 1 5 5")
    done = fovea("score --metric voc12 --truth truth --detections found", status=1)
    assert "The detections have Katze; the truth has cat" in done.stderr
    assert voc("proposals")["metrics"]["recall"] == 1
    write("found/a.txt", "Katze 0.9 1 1 5 5\ncat 0.8 1 1 5 5")
    assert voc("voc12")["metrics"]["map"] == 1


def test_a_directory_of_unread_detections_is_an_error():
    write("truth/a.txt", "cat 1 1 5 5")
    write("found/detections.json", [])
    done = fovea("score --metric voc12 --truth truth --detections found", status=1)
    assert "found/detections.json" in done.stderr
    write("found/a.TXT", "cat 0.9 1 1 5 5")
    assert voc("voc12")["metrics"]["map"] == 1


def test_annotations_that_match_no_image_are_an_error():
    truth = random_case(0)[0]
    truth["images"] = [{"id": 99, "file_name": "a.jpg"}]
    done = fovea("data", write("t.json", truth), status=1)
    assert "no annotation has the id of an image" in done.stderr
