"""Which method won a comparison, if any did."""

import math

from featcomb_app.analysis.results import Comparison, ComparisonRound, MethodResult
from featcomb_app.reports.advice.advice import Advice, Figure, Step, advice
from featcomb_app.text import counted, listed, percent

#: Fewer splits than this say little of the spread.
ENOUGH_SPLITS = 5


def is_ahead(one: MethodResult, other: MethodResult, results: ComparisonRound) -> bool:
    """By two standard errors. A few splits may agree by luck, so the test images' noise is a floor."""
    variance = sum(
        max(method.spread**2, method.accuracy * (1 - method.accuracy) / results.test_images)
        for method in (one, other)
    )
    return one.accuracy - other.accuracy > 2 * math.sqrt(variance / results.splits) + 1e-9


def of_comparison(comparison: Comparison) -> Advice:
    last = comparison.rounds[-1]
    best, *others = sorted(last.methods, key=lambda method: -method.accuracy)
    level = sorted(one.name for one in last.methods if not is_ahead(best, one, last))
    if len(level) > 1:
        verdict = [f"No method wins: {listed(level, 7)} are within the noise of each other."]
    elif others:
        verdict = [f"{best.name} wins, {_points(best, others[0])} ahead of {others[0].name}."]
    else:
        verdict = [f"Only {best.name} was run."]
    if len(last.single_features) > 1:
        single = max(last.single_features, key=lambda method: method.accuracy)
        verdict.append(
            f"The best single feature, {single.name}, is {_points(best, single)} behind."
            if is_ahead(best, single, last)
            else f"No method is clearly better than {single.name} alone, with {percent(single.accuracy)}."
        )
    steps = []
    if len(level) > 1 and best.accuracy < 1 and last.splits < ENOUGH_SPLITS and last.train_per_class:
        steps.append(Step(f"To tell them apart, try --splits {2 * ENOUGH_SPLITS}."))
    if len(level) > 1:
        steps.append(Step("Among those that are level, choose by the time that they take."))
    size = f", with {counted(last.train_per_class, 'training image')} a class" if last.train_per_class else ""
    figure = Figure("Highest accuracy", percent(best.accuracy), f"as the mean over the classes{size}")
    caveats = ["It rests on one split, and another may rank the methods differently." * (last.splits == 1)]
    return advice(figure, caveats, verdict, steps)


def _points(one: MethodResult, other: MethodResult) -> str:
    return f"{100 * (one.accuracy - other.accuracy):.1f} points"
