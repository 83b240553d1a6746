import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BUILD,
    FOVEA,
    TEST_PLUGINS,
    fovea,
    run,
    save,
    stripes,
    wait_until,
    words,
    write_graph,
)
from scenes import write_scenes

with_mpi = pytest.mark.skipif(not (BUILD / "lib/fovea/mpi.so").exists(), reason="built without MPI")
PHOW = "classify/phow --set words.size=30"


def launcher(ranks):
    """All on this machine, through shared memory."""
    return (
        f"mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader -n {ranks}"
    )


def on_ranks(ranks, *parts, **options):
    return run(
        launcher(ranks),
        FOVEA,
        *parts,
        "--mpi --threads 1",
        timeout=120,
        stdin=subprocess.DEVNULL,
        **options,
    )


@with_mpi
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_ranks_give_the_model_of_one_process(photos, model, ranks):
    on_ranks(ranks, "train", PHOW, "-o m.fovea --data", photos / "train")
    assert Path("m.fovea").read_bytes() == model.read_bytes()


@with_mpi
def test_a_detector_with_its_passes_pictures_and_failures():
    write_scenes("set", range(14))
    Path("set/005.jpg").write_bytes(b"")
    call = "run detect/hog --train set --test set --json"
    alone = fovea(call, "-o a.fovea --out a")
    spread = on_ranks(3, call, "-o b.fovea --out b")
    assert Path("b.fovea").read_bytes() == Path("a.fovea").read_bytes()
    assert json.loads(spread.stdout) | {"seconds": 0} == json.loads(alone.stdout) | {"seconds": 0}
    assert spread.stderr.count("skipped set/005.jpg") == alone.stderr.count("skipped set/005.jpg")
    paths = "a.fovea set absent.jpg set/001.jpg"
    assert (
        on_ranks(3, "predict", paths, "--out d").stdout == fovea("predict", paths, "--out c").stdout
    )
    assert len(os.listdir("d/pictures")) == 14
    for file in Path("c/pictures").iterdir():
        assert Path("d/pictures", file.name).read_bytes() == file.read_bytes()


@with_mpi
def test_candidates_are_spread(photos):
    call = (
        "tune classify/tiny_knn --grid model.k=1,2,3,5,7,100 --folds 2 --curves --json --data",
        photos / "train",
    )
    alone, spread = (
        json.loads(done.stdout)
        for done in [fovea(*call, "-o a.fovea"), on_ranks(3, *call, "-o b.fovea")]
    )
    for found in alone, spread:
        for candidate in found["candidates"]:
            candidate.pop("seconds", None)
    assert len(alone["candidates"]) == 6 and spread["candidates"] == alone["candidates"]
    assert Path("b.fovea").read_bytes() == Path("a.fovea").read_bytes()


@with_mpi
def test_a_mistake_is_told_once(photos):
    done = on_ranks(2, "train classify/phow --set words.sise=3 -o m.fovea --data", photos, status=2)
    assert done.stderr.count("no parameter") == 1


@with_mpi
def test_exhausted_memory_on_a_worker_ends_a_search(photos):
    graph = write_graph(
        [
            "x: {use: descriptor.colour_histogram, in: data}",
            "faulty: {use: test.fail_on_worker, in: x}",
            "model: {use: classifier.nearest_mean, in: {vectors: faulty, labels: data.labels}}",
            "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
        ]
    )
    options = ("--grid faulty.enabled=false,true --folds 2 --plugin-path", TEST_PLUGINS)
    done = on_ranks(2, "tune", graph, "--data", photos / "train", *options, status=1)
    assert "rank 1: node 'faulty' failed: out of memory" in done.stderr and done.stdout == ""


@with_mpi
def test_ranks_on_one_host_divide_its_cpus(photos, monkeypatch):
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(TEST_PLUGINS))
    nodes = ["x: {use: descriptor.pixels, in: data}", "host: {use: test.environment, in: x}"]
    fovea("train", write_graph(nodes, "{host: host}"), "-o m.fovea --data", photos / "train")

    def get_thread_counts(*command):
        run(*command, "m.fovea --export host --out out", photos, stdin=subprocess.DEVNULL)
        return set(np.load("out/host.npy")[:, 1])

    (total,) = get_thread_counts(FOVEA, "predict")
    (per_rank,) = get_thread_counts(launcher(2), FOVEA, "predict --mpi")
    assert total // 2 <= per_rank <= (total + 1) // 2


def has_saved_fit():
    entries = Path("cache").glob("fovea/results/*/" + "?" * 32)
    return any(b"fovea.fit/1" in entry.read_bytes() for entry in entries)


def rank_process(parent, rank):
    for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
        if f"OMPI_COMM_WORLD_RANK={rank}\0".encode() in Path(f"/proc/{child}/environ").read_bytes():
            return int(child)


@with_mpi
@pytest.mark.parametrize("rank", [0, 1])
def test_a_killed_rank_ends_the_job_and_the_next_one_resumes(photos, monkeypatch, rank):
    monkeypatch.setenv("FOVEA_CACHE_GB", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    shutil.copytree(photos / "train", "set")
    save(stripes("vertical", size=(33, 40)), "set/diagonal/0.png")
    graph = write_graph(
        [
            "sift: {use: descriptor.dense_sift, in: data.image}",
            "words: {use: codebook.kmeans, in: sift, with: {size: 10}}",
            "counts: {use: encoder.histogram, in: words}",
            "shaky: {use: test.faulty, in: data.image, with: {width: 33, fault: stall}}",
            "colours: {use: descriptor.colour_histogram, in: shaky}",
            "model: {use: classifier.knn, in: {vectors: [counts, colours], labels: data.labels}}",
        ],
        "{prediction: model}",
    )
    call = ["train", graph, "--data set -o m.fovea --json --plugin-path", TEST_PLUGINS]
    Path("m.fovea").write_bytes(b"")
    # The fit of the words is saved, and the next pass stalls at the narrow image.
    command = words([launcher(2), FOVEA, *call, "--mpi --threads 1"])
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL
    ) as job:
        wait_until(lambda: has_saved_fit() and job.poll() is None)
        time.sleep(1)
        os.kill(rank_process(job.pid, rank), signal.SIGKILL)
        assert job.communicate(timeout=30)[0] == b""
    assert job.returncode != 0 and Path("m.fovea").read_bytes() == b""
    found = json.loads(on_ranks(2, *call, "--set shaky.width=0").stdout)
    assert found["from_cache"] == ["words"]


def test_the_ordinary_command_does_not_load_mpi(photos, model):
    done = fovea("predict", model, photos / "test", env=os.environ | {"LD_DEBUG": "files"})
    assert "libtbb" in done.stderr and "libmpi" not in done.stderr


def test_shards_cover_the_inputs_once(photos, model):
    call = ("predict", model, photos / "test", photos / "train/vertical/0.jpg")
    assert (
        "".join(fovea(*call, f"--shard {i}/5").stdout for i in range(1, 6)) == fovea(*call).stdout
    )
    assert fovea(*call, "--shard 0/5").stdout == fovea(*call, "--shard 5/5").stdout
    assert fovea(*call, "--shard 1/100").stdout == ""
    for i in (1, 2):
        fovea(*call, f"--shard {i}/2 --export chi2 --out out")
    assert sorted(os.listdir("out")) == ["shard-1-of-2", "shard-2-of-2"]
    for wrong in ["6/5", "1/0", "2", "a/b", "1/2x"]:
        assert "I/N" in fovea(*call, "--shard", wrong, status=2).stderr
