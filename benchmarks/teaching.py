"""How few labels ``teach`` needs, how true its shown share is, and how soon it answers.

The person is played by the sets' own labels. Only ``start`` and ``decisions`` need a quiet machine.
"""

import shutil
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, run_parts, show
from benchmarks.servers import Server, started
from featcomb_app.duplicates.search import Duplicates
from featcomb_app.features.cache import Cache
from featcomb_app.images.survey import fit_view
from featcomb_app.parallel.workers import Workers
from featcomb_app.tasks.registry import CLASSES
from featcomb_app.teaching.accuracy_estimate import AccuracyEstimate, estimate_accuracy
from featcomb_app.teaching.learner import Learner
from featcomb_app.teaching.pool import Pool, growing_pool
from featcomb_app.teaching.sampling import most_informative

POOLS = ("eurosat", "flower17", "scene15/train")
ORDERS, BATCH, RANDOM_START, GOAL = 5, 12, 24, 0.95


@cache
def _pool(name: str) -> tuple[Pool, np.ndarray]:
    images = (listed := datasets.images_in(datasets.root() / name)).sample(len(listed))
    with Workers() as workers:
        view = fit_view(images.paths, size=None, crop=None)
        return deque(growing_pool(images.paths, view, workers, Cache()), maxlen=1)[0], images.labels


def _rounds(name: str, seed: int, *, as_taught: bool) -> Iterator[tuple[int, float, AccuracyEstimate | None]]:
    """After each batch: the labels given, the share of the pool that is right, and the share shown."""
    pool, truth = _pool(name)
    order = np.random.default_rng(seed).permutation(len(truth))
    landmarks = replace(pool.landmarks, rows=np.argsort(order)[pool.landmarks.rows])
    duplicates = Duplicates(*(numbers[order] for numbers in pool.duplicates))
    pool = Pool(landmarks, pool.values[:, order], pool.ready, pool.fingerprints[order], {}, duplicates)
    truth = truth[order]
    learner, labels, is_open = Learner(CLASSES), dict[int, str](), np.ones(len(truth), bool)
    while is_open.any():
        snapshot = learner.learn(pool, labels)
        if guesses := snapshot.guesses:
            is_wrong = is_open & (np.array(guesses.names)[guesses.assigned.argmax(axis=1)] != truth)
            yield len(labels), 1 - is_wrong.mean(), estimate_accuracy(guesses, labels, pool.ready)
        if as_taught:
            batch = [row for row, _ in most_informative(snapshot, list(labels), is_open, BATCH)]
        else:
            sureness = (
                guesses.calibrated.max(axis=1) if len(labels) >= RANDOM_START else np.arange(len(truth))
            )
            batch = np.argsort(np.where(is_open, sureness, np.inf), kind="stable")[:BATCH].tolist()
        labels |= {row: str(truth[row]) for row in batch}
        is_open[batch] = False


@cache
def _until_goal(name: str, seed: int, *, as_taught: bool) -> list[tuple[int, float, AccuracyEstimate | None]]:
    """It goes on to 200 labels, so that the shown share is judged also where the goal comes early."""
    found = []
    for one in _rounds(name, seed, as_taught=as_taught):
        found.append(one)
        if one[1] >= GOAL and one[0] >= 200:
            break
    return found


def labels() -> None:
    def needed(name: str, as_taught: bool) -> float:
        runs = (_until_goal(name, seed, as_taught=as_taught) for seed in range(ORDERS))
        return np.mean([next(count for count, right, _ in run if right >= GOAL) for run in runs])

    for name in POOLS:
        taught, plain = needed(name, True), needed(name, False)
        result = f"teach {taught:.0f}; least sure first, same learner, {plain:.0f}: {taught / plain - 1:+.0%}"
        show(f"{name}, labels until {GOAL:.0%} of {len(_pool(name)[1])} is right", result)


def share() -> None:
    for name in POOLS:
        rounds = [
            one for seed in range(ORDERS) for one in _until_goal(name, seed, as_taught=True) if one[0] >= 100
        ]
        errors = np.array([100 * (shown.share - right) for _, right, shown in rounds])
        covered = np.mean([shown.low <= right <= shown.high for _, right, shown in rounds])
        show(
            f"{name}, shown less true share, {len(rounds)} batches from 100 labels on",
            f"mean {errors.mean():+.1f} points, worst {abs(errors).max():.1f}; "
            f"{np.mean(abs(errors) <= 3):.0%} within 3; {covered:.0%} in the interval",
        )


def _unlabelled(count: int) -> tuple[Path, dict[str, str]]:
    folder, sets = (
        SCRATCH / "unlabelled",
        [datasets.images_in(datasets.root() / one) for one in ("flower17", "scene15")],
    )
    images = Images(sets[0].paths + sets[1].paths, np.concatenate([one.labels for one in sets]))
    images = (sets[0] if count <= len(sets[0]) else images).sample(count)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number, path in enumerate(images.paths):
        shutil.copy(path, folder / f"{number}.jpg")
    return folder, {f"{number}.jpg": str(label) for number, label in enumerate(images.labels)}


def _suggested(server: Server) -> list[dict]:
    return server.ask("/images", {"view": "suggested", "count": BATCH, "skipped": []})["items"]


def _wait(server: Server, is_done) -> None:
    while not is_done(server.ask("/state", {"ids": []})["state"]):
        time.sleep(0.05)


def start() -> None:
    folder, truth = _unlabelled(1000)
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        with started("teach", folder, FEATCOMB_CACHE=empty) as server:
            server.ask("/")
            for item in (items := _suggested(server)):
                server.ask(f"/image/{item['id']}")
            show("1,000 photos, empty cache, first images", f"{time.perf_counter() - began:.1f} s")
            for item in items:
                server.ask("/decide", {"ids": [item["id"]], "label": truth[item["path"]]})
            _wait(server, lambda state: any(name["guessed"] for name in state["names"]))
            show("First guesses", f"{time.perf_counter() - began:.1f} s")
            _wait(server, lambda state: not state["is_learning"])
            show("Guesses for all", f"{time.perf_counter() - began:.1f} s")


def decisions(count: int = 5000, batches: int = 25) -> None:
    folder, truth = _unlabelled(count)
    answered, followed = [], []
    with started("teach", folder) as server:
        _wait(server, lambda state: not state["is_learning"])
        for item in (item for _ in range(batches) for item in _suggested(server)):
            began = time.perf_counter()
            server.ask("/decide", {"ids": [item["id"]], "label": truth[item["path"]]})
            answered.append(time.perf_counter() - began)
            _wait(server, lambda state: state["follows"] == state["version"])
            followed.append(time.perf_counter() - began)
        for what, times in (("the answer", answered), ("the guesses", followed)):
            result = f"median {1000 * median(times):.0f} ms, worst {1000 * max(times):.0f} ms"
            show(f"{count} images, {len(times)} decisions, {what}", result)
        show("Memory", f"{server.megabytes:.0f} MB")


if __name__ == "__main__":
    run_parts(__doc__, {"labels": labels, "share": share, "start": start, "decisions": decisions})
