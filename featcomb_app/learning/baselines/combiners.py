"""The combiners, by name."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from featcomb_app.learning.baselines import averages
from featcomb_app.learning.baselines.cg_boost import cg_boost
from featcomb_app.learning.baselines.lp_boost import lp_b, lp_beta
from featcomb_app.learning.baselines.problem import Combiner, Problem
from featcomb_app.learning.baselines.simple_mkl import simple_mkl
from featcomb_app.learning.candidates import KernelStack
from featcomb_app.learning.methods import Method, PaperMethod, PlainAverage
from featcomb_app.learning.pipeline import learn
from featcomb_app.learning.selection.iac import average
from featcomb_app.learning.targets.classes import ClassTarget


def by_pipeline(method: Method, problem: Problem) -> NDArray[np.floating]:
    groups = np.arange(len(problem.labels)) if problem.groups is None else problem.groups
    target = ClassTarget(problem.labels.astype(np.intp), groups, problem.class_count)
    candidates = KernelStack(problem.train, target.sample(method.sample_size))
    learned = learn(candidates, target, replace(method, seed=problem.seed))
    fit = learned.fit
    scores = average(problem.test, learned.selection.weights)[:, fit.stored] @ fit.coefficients + fit.bias
    return np.where(target.class_sizes > 0, learned.calibration(scores, np.empty(0)), -1)


COMBINERS: dict[str, Combiner] = {
    "best-single": averages.best_single,
    "average": averages.average,
    "product": averages.product,
    "cv-weights": averages.cv_weights,
    "dominant-set-weights": averages.dominant_set_weights,
    "simple-mkl": simple_mkl,
    "cg-boost": cg_boost,
    "lp-beta": lp_beta,
    "lp-b": lp_b,
    "average-least-squares": partial(by_pipeline, PlainAverage()),
    "iac": partial(by_pipeline, PaperMethod()),
    "iac-ascending": partial(by_pipeline, PaperMethod(order="ascending")),
    "iac-mixed": partial(by_pipeline, PaperMethod(order="mixed")),
    "iac-random": partial(by_pipeline, PaperMethod(order="random")),
    "iac-closed-form": partial(by_pipeline, Method()),
}
