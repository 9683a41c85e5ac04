"""On a pool of points with known classes, in place of images."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcomb_app.datasets.examples import Tags
from featcomb_app.labelling.teaching.choosing import CHECK, look_alikes, most_instructive
from featcomb_app.labelling.teaching.learner import Learner
from featcomb_app.labelling.teaching.pool import Landmarks, Pool
from featcomb_app.labelling.teaching.right_share import right_share

COUNT, CLASSES = 600, 6


def pool_of(points):
    """One telling feature, and one of noise."""
    views = [points, np.random.default_rng(1).normal(size=points.shape)]
    kernels = np.array(
        [np.exp(-(apart := cdist(view, view, "sqeuclidean")) / apart.mean()) for view in views]
    )
    landmarks = Landmarks(np.arange(200), kernels[:, :200, :200].astype(np.float32))
    return Pool(landmarks, np.rint(255 * kernels[:, :, :200]).astype(np.uint8), np.ones(len(points), bool))


def clusters(spread):
    random = np.random.default_rng(0)
    truth = random.integers(CLASSES, size=COUNT)
    return np.eye(CLASSES, 20)[truth] + random.normal(0, spread, (COUNT, 20)), truth


def unlabelled(labels):
    return ~np.isin(np.arange(COUNT), list(labels))


def test_the_first_batch_covers_every_cluster_and_a_grid_keeps_to_one():
    points, truth = clusters(0.08)
    lesson = Learner("classes").learn(pool_of(points), {})
    assert {truth[row] for row, _ in most_instructive(lesson, [], unlabelled([]), CLASSES + 2)} == {
        *range(CLASSES)
    }
    assert set(truth[look_alikes(lesson, 7, unlabelled([]), 20)]) == {truth[7]}


def test_suggestions_beat_chance_and_the_shown_share_is_true():
    points, truth = clusters(0.33)
    pool, learner, labels, checks = pool_of(points), Learner("classes"), {}, 0
    for _ in range(10):
        for row, reason in most_instructive(
            learner.learn(pool, labels), list(labels), unlabelled(labels), 12
        ):
            labels[row], checks = str(truth[row]), checks + (reason == CHECK)

    def true_share(guesses, known):
        return 1 - np.mean((guesses.members.argmax(axis=1) != truth) & unlabelled(known))

    guesses, by_chance = learner.learn(pool, labels).guesses, {row: str(truth[row]) for row in range(120)}
    assert true_share(guesses, labels) > true_share(learner.learn(pool, by_chance).guesses, by_chance) + 0.02
    shown = right_share(guesses, labels, unlabelled([]))
    assert shown.low < true_share(guesses, labels) < shown.high < shown.low + 0.12
    assert shown.checks >= checks == 9
    assert np.array_equal(Learner("classes").learn(pool, labels).guesses.calibrated, guesses.calibrated)


def test_random_checks_overrule_confidence():
    points, truth = clusters(0.1)
    labels = {row: str(truth[row]) for row in range(100, 300)}
    guesses = Learner("classes").learn(pool_of(points), labels).guesses
    assert right_share(guesses, labels, unlabelled([])).low > 0.95
    checks = {row: str((truth[row] + row % 2) % CLASSES) for row in range(24)}
    assert right_share(guesses, labels | checks, unlabelled([])).share < 0.8


@pytest.mark.parametrize("task", ["tags", "number"])
def test_tags_and_numbers_are_learned(task):
    points, truth = clusters(0.1)
    given = [Tags(frozenset("ab"[: one % 3])) if task == "tags" else 10.0 * one for one in truth]
    labels = dict(enumerate(given[:100]))
    guesses = Learner(task).learn(pool_of(points), labels).guesses
    assert guesses.against(dict(enumerate(given)))[0].mean() > 0.85
    shown = right_share(guesses, labels, unlabelled([]))
    assert shown.share > 0.85 if task == "tags" else shown.error < 4
