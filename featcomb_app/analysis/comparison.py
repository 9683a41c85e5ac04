"""Combiners and codings side by side, on the same splits, kernels and folds."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from extractors.arrays import Indices
from extractors.names import CODING_NAMES
from featcomb_app.analysis.results import Comparison, ComparisonRound, MethodResult
from featcomb_app.analysis.splits import Split
from featcomb_app.errors import FeatcombError
from featcomb_app.learning.baselines.averages import average
from featcomb_app.learning.baselines.combiners import COMBINERS
from featcomb_app.learning.baselines.problem import Combiner, Problem, weighted_svm_scores
from featcomb_app.learning.folds import stratified_folds
from featcomb_app.learning.kernels.kernel import EuclideanKernel, Kernel
from featcomb_app.learning.selection import iac
from featcomb_app.learning.selection.orders import ORDERS
from featcomb_app.learning.targets.classes import ClassTarget
from featcomb_app.learning.targets.metrics import mean_class_accuracy
from featcomb_app.parallel.workers import Workers

USUAL_METHODS = (
    "best-single",
    "average",
    "average-least-squares",
    "product",
    "simple-mkl",
    "lp-beta",
    "iac",
    "iac-closed-form",
)


@dataclass(frozen=True)
class Distances:
    """From every image to those of a split's largest training set."""

    #: The kernels that the combiners share.
    shared: dict[str, NDArray]
    #: For each coding, its own kernels, and the seconds that coding all the images takes.
    coded: dict[str, tuple[dict[str, NDArray], float]] = field(default_factory=dict)
    #: What turns each matrix into a kernel, where that is not ``exp(-d / d0)``.
    kernels: dict[str, Kernel] = field(default_factory=dict)


def choose_methods(listed: str | Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The combiners and the codings in a list of names; ``combiners`` and ``codings`` stand for all."""
    sets = {"combiners": list(COMBINERS), "codings": list(CODING_NAMES), "lp-β": ["lp-beta"]}
    given = listed.split(",") if isinstance(listed, str) else map(str, listed or [])
    items = [item.strip().lower().replace("_", "-") for item in given if item.strip()]
    names = list(dict.fromkeys(name for item in items or USUAL_METHODS for name in sets.get(item, [item])))
    if unknown := [name for name in names if name not in (*COMBINERS, *CODING_NAMES)]:
        raise FeatcombError(
            f"There is no method called {unknown[0]!r}. Choose from {', '.join([*COMBINERS, *CODING_NAMES])}."
        )
    return [name for name in names if name in COMBINERS], [name for name in names if name in CODING_NAMES]


def compare(
    distances_for: Callable[[Split], Distances],
    target: ClassTarget,
    classes: list[str],
    splits: Sequence[Split],
    combiners: Sequence[str],
    workers: Workers,
    *,
    seed: int = 0,
    curves: bool = False,
) -> Comparison:
    """``curves`` adds the paper's figure 2, at the price of an SVM for each point."""
    tallies = [_Tally() for _ in splits[0].sizes]
    kernel_seconds = []
    for number, split in enumerate(splits, 1):
        start = time.perf_counter()
        distances = distances_for(split)
        kernel_seconds.append(time.perf_counter() - start)
        for tally, train, test in zip(tallies, split.train, split.test, strict=True):
            columns = np.searchsorted(split.train[-1], train)
            pose = partial(_problem, distances.kernels, target, train, test, columns, seed)
            jobs = _jobs(distances, pose, combiners, curves=curves and tally is tallies[-1])
            if number == 1 and tally is tallies[0]:
                _warm_up(combiners)
            results = workers.map(partial(_run, labels=target.labels[test]), jobs.values())
            for key, result in zip(
                jobs, workers.progress(results, f"Split {number} of {len(splits)}", len(jobs)), strict=True
            ):
                tally[key].append(result)
            del jobs
        del distances
    rounds, seconds = [], float(np.mean(kernel_seconds))
    for at, (size, tally) in enumerate(zip(splits[0].sizes, tallies, strict=True)):
        tables = tally.rows("method"), tally.rows("single"), tally.curves()
        fewest_tested = min(len(split.test[at]) for split in splits)
        rounds.append(ComparisonRound(size, len(splits), *tables, seconds, fewest_tested))
    return Comparison(len(target), classes, rounds)


def _warm_up(combiners: Sequence[str]) -> None:
    """Compiling and importing are no method's cost, so each runs once on a toy problem first."""
    points, labels = np.random.default_rng(0).random((2, 20, 3), np.float32), np.arange(20) % 2
    kernels = np.array([EuclideanKernel()(EuclideanKernel().pairwise_distances(rows)) for rows in points])
    for name in ("average", *combiners):
        COMBINERS[name](Problem(kernels, kernels, labels, 2, np.arange(20) % iac.FOLDS, 0))


#: Gives test scores, or a list of them along a curve, and any seconds that were spent beforehand.
Job = Callable[[], tuple[NDArray | list[NDArray], float]]


class _Tally(defaultdict[tuple[str, str], list[tuple[list[float], float]]]):
    """By kind and name, the accuracies and seconds of each split."""

    def __init__(self) -> None:
        super().__init__(list)

    def rows(self, kind: str) -> list[MethodResult]:
        rows = []
        for name, results in self._of(kind).items():
            accuracies, seconds = zip(*results, strict=True)
            spread = np.std(accuracies, ddof=1) if len(results) > 1 else 0
            rows.append(
                MethodResult(name, float(np.mean(accuracies)), float(spread), float(np.mean(seconds)))
            )
        return rows

    def curves(self) -> dict[str, list[float]]:
        return {
            name: np.mean([points for points, _ in results], axis=0).tolist()
            for name, results in self._of("curve").items()
        }

    def _of(self, kind: str) -> dict[str, list[tuple[list[float], float]]]:
        return {name: results for (its_kind, name), results in self.items() if its_kind == kind}


def _jobs(
    distances: Distances,
    pose: Callable[[dict[str, NDArray]], Problem],
    combiners: Sequence[str],
    *,
    curves: bool,
) -> dict[tuple[str, str], Job]:
    def job(combiner: Combiner, problem: Problem) -> Job:
        return lambda: (combiner(problem), 0)

    def coded(matrices: dict[str, NDArray], seconds: float) -> tuple[NDArray, float]:
        return average(pose(matrices)), seconds

    jobs: dict[tuple[str, str], Job] = {}
    if combiners:
        problem = pose(distances.shared)
        jobs |= {("method", name): job(COMBINERS[name], problem) for name in combiners}
        for at, name in enumerate(distances.shared):
            alone = replace(problem, train=problem.train[at : at + 1], test=problem.test[at : at + 1])
            jobs["single", name] = job(average, alone)
        if curves:
            target = ClassTarget(
                problem.labels.astype(np.intp), problem.folds.astype(np.intp), problem.class_count
            )
            powers = np.array([iac.power(one, target) for one in problem.train])
            jobs |= {
                ("curve", name): partial(_curve, problem, order(powers, problem.seed))
                for name, order in ORDERS.items()
            }
    for name, (matrices, seconds) in distances.coded.items():
        jobs["method", name] = partial(coded, matrices, seconds)
    return jobs


def _curve(problem: Problem, order: Indices) -> tuple[list[NDArray], float]:
    equal = np.ones(len(order))
    curve = [weighted_svm_scores(problem, iac.first(order, count + 1, equal)) for count in range(len(order))]
    return curve, 0


def _run(job: Job, labels: Indices) -> tuple[list[float], float]:
    """Each job has one thread, and is timed by that thread's own processor time."""
    start = time.thread_time()
    scores, earlier_seconds = job()
    seconds = time.thread_time() - start + earlier_seconds
    points = scores if isinstance(scores, list) else [scores]
    return [mean_class_accuracy(labels, point.argmax(axis=1)) for point in points], seconds


def _problem(
    kernels: dict[str, Kernel],
    target: ClassTarget,
    train: Indices,
    test: Indices,
    columns: Indices,
    seed: int,
    matrices: dict[str, NDArray],
) -> Problem:
    among = np.empty((len(matrices), len(train), len(train)), np.float32)
    across = np.empty((len(matrices), len(test), len(train)), np.float32)
    for (name, matrix), inner, outer in zip(matrices.items(), among, across, strict=True):
        inner[:], outer[:] = matrix[np.ix_(train, columns)], matrix[np.ix_(test, columns)]
        kernel = kernels.get(name, EuclideanKernel()).scaled_to(inner)
        kernel(inner)
        kernel(outer)
    folds = stratified_folds(target.labels[train], target.groups[train], count=iac.FOLDS, seed=seed)
    return Problem(among, across, target.labels[train], target.class_count, folds, seed, target.groups[train])
