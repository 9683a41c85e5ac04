"""Each report as one self-contained HTML page. The templates cut long lists short, and say so."""

from collections import Counter

from featcomb_app.analysis.results import Audit, Comparison
from featcomb_app.labelling.tally import Tally
from featcomb_app.model.postprocessing import Request
from featcomb_app.model.predictor import Predictor
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.parallel.workers import Workers
from featcomb_app.reports.advice.audit import of_audit
from featcomb_app.reports.advice.comparison import of_comparison
from featcomb_app.reports.advice.evaluation import of_evaluation
from featcomb_app.reports.advice.labelling import of_labelling
from featcomb_app.reports.advice.training import of_training
from featcomb_app.reports.context import Context
from featcomb_app.reports.rendering import render
from featcomb_app.reports.review import AuditReview, Review
from featcomb_app.reports.tasks import REPORTS
from featcomb_app.tasks.evaluations import Evaluation


def training_page(summary: TrainingSummary, context: Context = Context()) -> str:
    return render("training.html", context, of_training(summary, context), summary=summary)


def evaluation_page(
    evaluation: Evaluation, predictor: Predictor | None = None, context: Context = Context()
) -> str:
    """With its ``predictor``, the pictures show the model's heatmaps."""
    report = REPORTS[evaluation.task]
    worst = report.worst(evaluation)
    localised = []
    if predictor and predictor.has_maps and worst:
        with Workers(None) as workers:  # Again, since an evaluation does not keep the heatmaps.
            localised = list(predictor.stream([one.path for one in worst], Request(heatmaps=True), workers))
    advice = of_evaluation(evaluation, context)
    return render(report.template, context, advice, localised, evaluation=evaluation, worst=worst)


def audit_page(audit: Audit, context: Context = Context()) -> str:
    conflicts = set(map(frozenset, audit.conflicts))
    agreeing = [copies for copies in audit.duplicates if frozenset(copies) not in conflicts]
    leaks = sorted(audit.leaks or [], key=lambda leak: leak.label == leak.other_label)
    advice, review = of_audit(audit, context), AuditReview(audit, context)
    return render("audit.html", context, advice, audit=audit, agreeing=agreeing, leaks=leaks, review=review)


def comparison_page(comparison: Comparison, context: Context = Context()) -> str:
    return render("comparison.html", context, of_comparison(comparison), comparison=comparison)


def labelling_page(tally: Tally, classes: list[str], context: Context = Context()) -> str:
    counts = {name: tally.per_class.get(name) or Counter() for name in [*classes, *tally.per_class]}
    shown = [*tally.least_sure, *tally.unfamiliar]
    largest = sorted(counts.items(), key=lambda item: -item[1].total())
    advice, review = of_labelling(tally, context), Review(classes, context)
    return render("labelling.html", context, advice, shown, tally=tally, largest_first=largest, review=review)
