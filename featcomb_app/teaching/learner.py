"""From a pool and some labels to guesses. It runs the pipeline, fast enough to follow every decision."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from extractors.arrays import Floats, Indices
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.candidates import KernelStack
from featcomb_app.learning.methods import Method
from featcomb_app.learning.pipeline import learn_again, select
from featcomb_app.learning.selection.closed_form import starting_weights
from featcomb_app.learning.selection.iac import Selection
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.tasks.labels import Label
from featcomb_app.tasks.task import Task
from featcomb_app.teaching.guesses import Guesses
from featcomb_app.teaching.pool import FIRST_LANDMARKS, Pool, gram

#: The features are selected again whenever the labels reach one of these numbers.
SELECTING_AT = tuple(round(24 * 1.5**step) for step in range(30))
MOST_SELECTED_ON, MOST_FITTED = 400, 2000
#: With fewer labels, the model that teaching started from knows better what is unfamiliar.
ENOUGH_FOR_FAMILIARITY = 50


@dataclass(frozen=True)
class Snapshot:
    """What has been learned. ``guesses`` is None until the labels tell something apart."""

    pool: Pool
    vectors: Floats
    guesses: Guesses | None


class _Labelled(NamedTuple):
    """The latest come first, so that a sample keeps them."""

    rows: Indices
    target: Target
    names: list[str]


class Learner:
    """Its results depend on the labels and their order, and not on the calls before."""

    _selection: Selection
    #: For each output by name, the optimistic bias that selection gives each image's held-out score.
    _selection_bias: dict[str, Floats]
    _vectors: Floats

    def __init__(self, task: Task) -> None:
        self._task = task
        self._selected_on: object = None
        self._vectors, self._has_vector = np.zeros((0, 0), np.float32), np.zeros(0, bool)

    def is_due_to_select(self, pool: Pool, labels: Mapping[int, Label]) -> bool:
        return self._selected_on != _selecting_on(pool, labels)

    def learn(
        self,
        pool: Pool,
        labels: Mapping[int, Label],
        prior: Guesses | None = None,
        declared: Mapping[int, str] = {},
        *,
        hurry: bool = False,
    ) -> Snapshot:
        """``prior`` is a model's guesses, ``declared`` the list's groups. ``hurry`` puts off selection."""
        is_new = self._vectors.shape != pool.values.shape[1:]
        if is_new or (not hurry and self.is_due_to_select(pool, labels)):
            self._selected_on = chosen, _, _ = _selecting_on(pool, labels)
            self._selection, self._selection_bias = _select(pool, self._labelled(pool, chosen, declared, []))
            self._vectors = np.zeros(pool.values.shape[1:], np.float32)
            self._has_vector = np.zeros_like(pool.ready)
        if len(rows := np.flatnonzero(pool.ready & ~self._has_vector)):
            self._vectors[rows], self._has_vector[rows] = pool.vectors(self._selection.weights, rows), True
        known = {row: label for row, label in labels.items() if pool.ready[row]}
        labelled = self._labelled(pool, known, declared, prior.names if prior else [])
        return Snapshot(pool, self._vectors, self._guesses(pool, labelled, prior) if labelled else prior)

    def _labelled(
        self, pool: Pool, labels: dict[int, Label], declared: Mapping[int, str], more_names: list[str]
    ) -> _Labelled | None:
        rows, given = np.array(list(labels)[::-1], np.intp), list(labels.values())[::-1]
        try:
            target, names = self._task.make_target(given, np.arange(len(rows)), more_names)
        except FeatcombError:
            return None
        classes = given if self._task.has_classes else None
        groups = pool.groups(rows, [declared.get(row) for row in rows], classes)
        return _Labelled(rows, replace(target, groups=groups), names)

    def _guesses(self, pool: Pool, labelled: _Labelled, prior: Guesses | None) -> Guesses:
        rows, whole, names = labelled
        # Only what the model's guesses miss is left to learn.
        start = (
            whole.as_scores(prior.for_names(names)) if prior else np.zeros((len(pool.ready), 1), np.float32)
        )
        kept = whole.sample(MOST_FITTED, fewest=2)
        fitted, target = rows[kept], replace(whole, prior=start[rows]).subset(kept)
        unbiased = np.zeros(len(pool.ready), np.float32)
        bias = np.column_stack([self._selection_bias.get(name, unbiased)[fitted] for name in names or [""]])
        learned = learn_again(gram(self._vectors[fitted]), target, self._selection, bias)
        fit, calibration, (familiarity, _) = learned.fit, learned.calibration, learned.fit_familiarity()

        strata = np.eye(target.stratum_count, dtype=np.float32)[target.strata]
        weights = self._vectors[fitted].T @ np.hstack(
            [fit.coefficients, strata / np.maximum(strata.sum(axis=0), 1)]
        )
        scores, similarities = np.hsplit(self._vectors @ weights, [len(fit.bias)])
        scores += start + fit.bias
        scores[fitted], similarities[fitted] = fit.held_out, fit.similarities
        outputs = calibration(scores, similarities)
        no_outlier_scores = np.zeros_like(scores[:, 0])
        unfamiliar = pool.ready & (familiarity(calibration, scores, similarities, no_outlier_scores) < 0)
        if prior and len(rows) < ENOUGH_FOR_FAMILIARITY:
            unfamiliar = prior.unfamiliar

        issues = whole.label_issues(
            outputs[rows], calibration, names, fit.refit if len(kept) == len(rows) else None
        )
        issues = [replace(issue, row=int(rows[issue.row])) for issue in issues]
        groups, scorable = len(np.unique(whole.groups)), len(np.unique(whole.groups[whole.scorable]))
        unseen_share = 0.0 if prior and scorable else 1 - scorable / groups  # A model has seen the classes.
        return Guesses(
            names, calibration, outputs, pool.ready, unfamiliar, issues, groups / len(rows), unseen_share
        )


def _select(pool: Pool, labelled: _Labelled | None) -> tuple[Selection, dict[str, Floats]]:
    """With too few groups to select by, the weights are as if each image were a class of its own."""
    if labelled is None or len(np.unique(labelled.target.groups)) < SELECTING_AT[0]:
        kernels = pool.landmarks.kernels[:, :FIRST_LANDMARKS, :FIRST_LANDMARKS]
        each = np.arange(kernels.shape[1])
        weights = starting_weights(kernels, ClassTarget(each, each, len(each)))
        return Selection(weights.astype(np.float32), np.zeros(0, np.float32)), {}
    kept = labelled.target.sample(MOST_SELECTED_ON, fewest=2)
    candidates = KernelStack(pool.kernels(labelled.rows[kept]), np.arange(len(kept)))
    target = labelled.target.subset(kept)
    selection = select(candidates, target, Method(estimate=True))
    bias = np.zeros((target.encoded.shape[1], len(pool.ready)), np.float32)
    bias[np.ix_(target.compact()[1], labelled.rows[kept])] = selection.selection_bias.T
    by_name = dict(zip(labelled.names or [""], bias, strict=True))
    return replace(selection, weights=selection.weights / selection.weights.sum()), by_name


def _selecting_on(pool: Pool, labels: Mapping[int, Label]) -> tuple[dict[int, Label], int, bool]:
    """The labels that selection uses, and what else it depends on."""
    known = [(row, label) for row, label in labels.items() if pool.ready[row]]
    count = max((count for count in SELECTING_AT if count <= len(known)), default=0)
    return dict(islice(known, count)), len(pool.landmarks.rows), pool.is_complete
