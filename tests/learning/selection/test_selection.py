import numpy as np
import pytest
from scipy.spatial.distance import cdist

from extractors.costs import Costs
from featcomb_app.learning.kernels.kernel import EuclideanKernel
from featcomb_app.learning.selection import closed_form, iac
from featcomb_app.learning.selection.trials import Trials
from featcomb_app.learning.solvers.least_squares import RIDGE, LeastSquares
from featcomb_app.learning.targets.classes import ClassTarget


def stack(labels, strengths, seed=0):
    random, kernels = np.random.default_rng(seed), []
    for strength in strengths:
        points = strength * np.eye(8)[labels] + random.normal(size=(len(labels), 8))
        distances = cdist(points, points, "sqeuclidean").astype(np.float32)
        kernels.append(EuclideanKernel().scaled_to(distances)(distances))
    return np.array(kernels)


def task_of(labels):
    return ClassTarget(labels, np.arange(len(labels)), labels.max() + 1)


def select(kernels, target, costs=None, **options):
    return closed_form.select(Trials(kernels, target, costs or Costs.equal(len(kernels))), **options)


LABELS = np.arange(120) % 4


def test_equation_5_averages_the_kernels_up_to_the_peak():
    kernels = stack(LABELS, [1, 1, 1])
    averaged = iac.average(kernels, iac.first(np.array([2, 0, 1]), 2, np.ones(3)))
    np.testing.assert_allclose(averaged, (kernels[2] + kernels[0]) / 2, rtol=1e-6)


def test_the_paper_ranks_by_purity_and_stops_at_the_peak():
    selection = iac.select(stack(LABELS, [0, 2.5, 0, 2.5, 0]), task_of(LABELS), seed=0)
    curve = selection.curves[selection.winner]
    assert set(curve.order[:2]) == {1, 3} and len(curve.performances) == 5
    assert curve.performances[selection.peak - 1].accuracy == max(
        verdict.accuracy for verdict in curve.performances
    )
    assert set(selection.weights) == {0, np.float32(1 / selection.peak)} and selection.weights[[1, 3]].all()


def test_the_closed_form_walks_both_orders_and_weights_the_useful_kernels():
    labels = np.arange(600) % 4
    selection = select(stack(labels, [0, 2, 0, 2, 0]), task_of(labels), seed=0)
    peaks = {
        name: min(verdict.loss for verdict in curve.performances) for name, curve in selection.curves.items()
    }
    assert peaks.keys() == {"leave-one-out", "dominant-set"}
    assert peaks[selection.winner] == pytest.approx(min(peaks.values()), rel=0.01)
    assert selection.weights[[1, 3]].sum() > 0.8 and selection.weights.sum() == pytest.approx(1)
    assert selection.ridge > RIDGE, "overlapping classes want a larger ridge"


@pytest.mark.parametrize("cheap", [0, 1])
def test_of_two_equal_kernels_the_cheaper_is_kept(cheap):
    kernels = np.repeat(stack(LABELS, [3]), 2, axis=0)
    costs = Costs([(), ()], [1, 9] if cheap == 0 else [9, 1])
    assert np.flatnonzero(select(kernels, task_of(LABELS), seed=0, costs=costs).weights).tolist() == [cheap]


def test_a_favoured_kernel_leads_among_equals_but_not_if_it_is_noise():
    def share(strength, favoured):
        kernels = stack(LABELS, [1.5, 1.5, 1.5, strength])
        return select(kernels, task_of(LABELS), seed=0, favoured=favoured).weights[3]

    assert share(1.5, [3]) > share(1.5, []) and share(0, [3]) < 0.15


def test_a_kernel_that_hardly_varies_is_judged_at_chance_and_not_below_it():
    labels = np.arange(12) % 3
    fits = [
        LeastSquares(np.eye(12, dtype=np.float32) + stack(labels, [0], seed)[0] / 10, task_of(labels))
        for seed in range(100)
    ]
    assert np.mean([fit.held_out.argmax(axis=1) == labels for fit in fits]) < 0.05
    assert np.mean([fit.debiased_scores.argmax(axis=1) == labels for fit in fits]) == pytest.approx(
        1 / 3, abs=0.06
    )


def test_choosing_among_noise_does_not_bias_the_estimate():
    labels, chosen, corrected = np.arange(40) % 2, [], []
    for seed in range(12):
        kernels, task = stack(labels, [0] * 20, seed), task_of(labels)
        selection = select(kernels, task, seed=0, estimate=True)
        held_out = LeastSquares(
            iac.average(kernels, selection.weights), task, selection.ridge
        ).debiased_scores
        chosen.append(task.score(held_out).accuracy)
        corrected.append(task.score(held_out - selection.selection_bias).accuracy)
    assert np.mean(chosen) > 0.6 and abs(np.mean(corrected) - 0.5) < 0.06


def test_a_sample_is_even_and_keeps_few_classes_whole_rather_than_many_thin():
    lopsided = task_of(np.repeat([0, 1, 2], [500, 50, 5]))
    assert np.bincount(lopsided.labels[lopsided.sample(85)]).tolist() == [40, 40, 5]
    many = task_of(np.arange(1000) % 100)
    assert sorted(set(np.bincount(many.labels[many.sample(200)], minlength=100))) == [0, 10]
    assert set(np.bincount(many.labels[many.sample(200, fewest=1)])) == {2}


def test_an_image_is_judged_only_if_its_class_outlives_its_group():
    task = ClassTarget(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 2, 2, 3]), 3)
    assert task.scorable.tolist() == [True, True, False, False, False]
