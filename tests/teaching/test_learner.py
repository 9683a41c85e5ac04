"""On a pool of points with known classes, in place of images."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from featcomb_app.duplicates.fingerprints import FINGERPRINT_LENGTH
from featcomb_app.duplicates.search import Duplicates
from featcomb_app.tasks.labels import Tags
from featcomb_app.tasks.registry import TASKS
from featcomb_app.teaching.accuracy_estimate import estimate_accuracy
from featcomb_app.teaching.learner import Learner
from featcomb_app.teaching.pool import Landmarks, Pool
from featcomb_app.teaching.sampling import CHECK, look_alikes, most_informative

COUNT, CLASSES, CLASSIFICATION = 600, 6, TASKS["classes"]


def pool_of(points):
    """One telling feature, and one of noise."""
    views = [points, np.random.default_rng(1).normal(size=points.shape)]
    kernels = np.array(
        [np.exp(-(apart := cdist(view, view, "sqeuclidean")) / apart.mean()) for view in views]
    )
    landmarks = Landmarks(np.arange(200), kernels[:, :200, :200].astype(np.float32))
    values, each = np.rint(255 * kernels[:, :, :200]).astype(np.uint8), np.arange(len(points))
    fingerprints = np.random.default_rng(2).integers(
        256, size=(len(points), FINGERPRINT_LENGTH), dtype=np.uint8
    )
    return Pool(landmarks, values, np.ones(len(points), bool), fingerprints, {}, Duplicates(each, each))


def clusters(spread, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(CLASSES, size=COUNT)
    return np.eye(CLASSES, 20)[truth] + random.normal(0, spread, (COUNT, 20)), truth


def unlabelled(labels):
    return ~np.isin(np.arange(COUNT), list(labels))


def test_the_first_batch_covers_every_cluster_and_a_grid_keeps_to_one():
    points, truth = clusters(0.08)
    snapshot = Learner(CLASSIFICATION).learn(pool_of(points), {})
    assert {truth[row] for row, _ in most_informative(snapshot, [], unlabelled([]), CLASSES + 2)} == {
        *range(CLASSES)
    }
    assert set(truth[look_alikes(snapshot, 7, unlabelled([]), 20)]) == {truth[7]}


@pytest.mark.parametrize("seed", range(4))
def test_suggestions_beat_chance_and_the_shown_share_is_never_too_high(seed):
    """On such clusters the share errs low, by 4 points in the mean."""
    points, truth = clusters(0.33, seed)
    pool, learner, labels, checks = pool_of(points), Learner(CLASSIFICATION), {}, 0
    for _ in range(10):
        for row, reason in most_informative(
            learner.learn(pool, labels), list(labels), unlabelled(labels), 12
        ):
            labels[row], checks = str(truth[row]), checks + (reason == CHECK)

    def true_share(guesses, known):
        return 1 - np.mean((guesses.assigned.argmax(axis=1) != truth) & unlabelled(known))

    guesses, by_chance = learner.learn(pool, labels).guesses, {row: str(truth[row]) for row in range(120)}
    assert true_share(guesses, labels) > true_share(learner.learn(pool, by_chance).guesses, by_chance) + 0.02
    shown = estimate_accuracy(guesses, labels, unlabelled([]))
    assert shown.share - 0.01 < true_share(guesses, labels) < shown.share + 0.05
    assert shown.low < shown.share < shown.high < shown.low + 0.12
    assert shown.checks >= checks == 9
    assert np.array_equal(Learner(CLASSIFICATION).learn(pool, labels).guesses.calibrated, guesses.calibrated)


def test_random_checks_overrule_confidence():
    points, truth = clusters(0.1)
    labels = {row: str(truth[row]) for row in range(100, 300)}
    guesses = Learner(CLASSIFICATION).learn(pool_of(points), labels).guesses
    assert estimate_accuracy(guesses, labels, unlabelled([])).low > 0.95
    checks = {row: str((truth[row] + row % 2) % CLASSES) for row in range(24)}
    assert estimate_accuracy(guesses, labels | checks, unlabelled([])).share < 0.8


@pytest.mark.parametrize("task", ["tags", "number"])
def test_tags_and_numbers_are_learned(task):
    points, truth = clusters(0.1)
    given = [Tags(frozenset("ab"[: one % 3])) if task == "tags" else 10.0 * one for one in truth]
    labels = dict(enumerate(given[:100]))
    guesses = Learner(TASKS[task]).learn(pool_of(points), labels).guesses
    if task == "tags":
        assert np.mean([guesses.agrees(row, label) for row, label in enumerate(given)]) > 0.85
    else:
        assert np.mean((guesses.calibrated[:, 1] <= given) & (given <= guesses.calibrated[:, 2])) > 0.85
    shown = estimate_accuracy(guesses, labels, unlabelled([]))
    assert shown.share > 0.85 if task == "tags" else shown.error < 4


def test_the_groups_that_a_list_declares_are_held_out_whole():
    """Each patient's five points lie together, and the labels are chance."""
    random, patient_of = np.random.default_rng(0), np.arange(COUNT) // 5
    pool = pool_of(random.normal(size=(120, 20))[patient_of] + random.normal(0, 0.1, (COUNT, 20)))
    labels = {row: "ab"[patient_of[row] % 2] for row in range(200)}
    declared = {row: str(patient_of[row]) for row in labels}
    for groups, least, most in (({}, 0.95, 1), (declared, 0.3, 0.65)):
        guesses = Learner(CLASSIFICATION).learn(pool, labels, None, groups).guesses
        assert least <= np.mean([guesses.agrees(row, label) for row, label in labels.items()]) <= most


def test_a_wrong_label_is_found_as_an_audit_finds_it():
    points, truth = clusters(0.1)
    labels = {row: str(truth[row]) for row in range(120)} | {7: str((truth[7] + 1) % CLASSES)}
    (issue,) = Learner(CLASSIFICATION).learn(pool_of(points), labels).guesses.label_issues
    assert (issue.row, issue.suggested) == (7, str(truth[7])) and issue.label_probability < 0.05
