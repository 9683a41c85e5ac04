"""From a pool and some labels to guesses, fast enough to follow every decision."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Floats, Indices
from featcomb_app.datasets.examples import Label
from featcomb_app.errors import FeatcombError
from featcomb_app.labelling.teaching.guesses import Guesses
from featcomb_app.labelling.teaching.pool import FIRST_LANDMARKS, Pool, gram
from featcomb_app.learning.candidates import KernelStack
from featcomb_app.learning.familiarity import Familiarity, resemblances
from featcomb_app.learning.methods import Method
from featcomb_app.learning.selection.closed_form import starting_weights
from featcomb_app.learning.solvers.least_squares import RIDGE, LeastSquares
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.target import Target
from featcomb_app.presets import Task
from featcomb_app.training.targets import make_target

#: The features are selected again whenever the labels reach one of these numbers.
SELECTING_AT = tuple(round(24 * 1.5**step) for step in range(30))
MOST_SELECTED_ON, MOST_FITTED = 400, 2000
#: With fewer labels, the model that teaching started from knows better what is unfamiliar.
ENOUGH_FOR_FAMILIARITY = 50


@dataclass(frozen=True)
class Lesson:
    """What has been learned. ``guesses`` is None until the labels tell something apart."""

    pool: Pool
    vectors: Floats
    guesses: Guesses | None


class Learner:
    """Its results depend on the labels and their order, and not on the calls before."""

    _weights: NDArray
    _vectors: Floats

    def __init__(self, task: Task) -> None:
        self._task = task
        self._selected_on: object = None
        self._weights, self._ridge = np.ones(0, np.float32), RIDGE
        self._vectors, self._has_vector = np.zeros((0, 0), np.float32), np.zeros(0, bool)

    def is_due_to_select(self, pool: Pool, labels: Mapping[int, Label]) -> bool:
        return self._selected_on != (len(pool.landmarks.rows), _selecting_on(pool, labels))

    def learn(
        self, pool: Pool, labels: Mapping[int, Label], prior: Guesses | None = None, *, hurry: bool = False
    ) -> Lesson:
        """``prior`` is a model's guesses, which the labels correct. ``hurry`` puts off a new selection."""
        is_new = self._vectors.shape != pool.values.shape[1:]
        if is_new or (not hurry and self.is_due_to_select(pool, labels)):
            self._select(pool, _selecting_on(pool, labels))
        if len(rows := np.flatnonzero(pool.ready & ~self._has_vector)):
            self._vectors[rows], self._has_vector[rows] = pool.vectors(self._weights, rows), True
        known = {row: label for row, label in labels.items() if pool.ready[row]}
        taught = self._target(known, MOST_FITTED, prior.names if prior else [])
        return Lesson(pool, self._vectors, self._guesses(pool, *taught, prior) if taught else prior)

    def _select(self, pool: Pool, labels: dict[int, Label]) -> None:
        if taught := self._target(labels, MOST_SELECTED_ON, []):
            rows, target, _ = taught
            candidates = KernelStack(pool.kernels(rows), np.arange(len(rows)))
            selection = Method().select(candidates, target.compact()[0], 0, map, False)
            self._weights, self._ridge = selection.weights / selection.weights.sum(), selection.ridge
        else:  # As if each image were a class of its own.
            kernels = pool.landmarks.kernels[:, :FIRST_LANDMARKS, :FIRST_LANDMARKS]
            each = np.arange(kernels.shape[1])
            self._weights, self._ridge = starting_weights(kernels, ClassTarget(each, each, len(each))), RIDGE
        self._selected_on = (len(pool.landmarks.rows), labels)
        self._vectors, self._has_vector = (
            np.zeros(pool.values.shape[1:], np.float32),
            np.zeros_like(pool.ready),
        )

    def _target(
        self, labels: dict[int, Label], limit: int, more_names: list[str]
    ) -> tuple[Indices, Target, list[str]] | None:
        """Of too many labels, the latest of each kind are kept."""
        rows = np.array(list(labels)[::-1], np.intp)
        try:
            target, names = make_target(
                self._task, list(labels.values())[::-1], np.arange(len(rows)), more_names
            )
        except FeatcombError:
            return None
        if isinstance(target, ClassTarget):
            names = list(dict.fromkeys([*names, *more_names]))
            target = replace(target, class_count=len(names))
        kept = target.sample(limit, fewest=2)
        return rows[kept], target.part(kept), names

    def _guesses(
        self, pool: Pool, rows: Indices, target: Target, names: list[str], prior: Guesses | None
    ) -> Guesses:
        own, kernel = self._vectors[rows], gram(self._vectors[rows])
        held_out_likeness = resemblances(kernel, target, target.groups)
        fit, start = (
            LeastSquares(kernel, target, self._ridge),
            _as_scores(prior, target, names, len(pool.ready)),
        )
        held_out = start[rows] + fit.fit(target.encoded - start[rows])
        strata = np.eye(target.stratum_count, dtype=np.float32)[target.strata]
        outputs = self._vectors @ (
            own.T @ np.hstack([fit.coefficients, strata / np.maximum(strata.sum(axis=0), 1)])
        )
        scores, likeness = np.hsplit(outputs, [len(fit.bias)])
        scores += start + fit.bias
        scores[rows], likeness[rows] = held_out, held_out_likeness

        calibration = target.calibrate(np.arange(len(rows)), held_out, held_out_likeness)
        judged, no_decoys = rows[target.judged], np.zeros(len(scores), np.float32)
        familiarity = Familiarity.fit(
            calibration, scores[judged], likeness[judged], no_decoys[judged], target.strata[target.judged]
        )
        unfamiliar = pool.ready & (familiarity(calibration, scores, likeness, no_decoys) < 0)
        if prior and len(rows) < ENOUGH_FOR_FAMILIARITY:
            unfamiliar = prior.unfamiliar
        return Guesses(self._task, names, calibration, calibration(scores, likeness), pool.ready, unfamiliar)


def _selecting_on(pool: Pool, labels: Mapping[int, Label]) -> dict[int, Label]:
    known = [(row, label) for row, label in labels.items() if pool.ready[row]]
    return dict(islice(known, max((count for count in SELECTING_AT if count <= len(known)), default=0)))


def _as_scores(prior: Guesses | None, target: Target, names: list[str], count: int) -> Floats:
    """A model's guesses, in the units of the target. Only what they miss is left to learn."""
    scores = np.zeros((count, target.encoded.shape[1]), np.float32)
    if prior is None:
        return scores
    if prior.task == "number":
        return np.nan_to_num(replace(target, labels=prior.calibrated[:, 0]).encoded)
    columns = [names.index(name) for name in prior.names]
    if prior.task == "tags":
        marks = np.full(scores.shape, np.nan)
        marks[:, columns] = prior.calibrated
        return replace(target, labels=marks).encoded
    scores[:, columns] = prior.calibrated
    return scores - np.float32(1 / len(names))
