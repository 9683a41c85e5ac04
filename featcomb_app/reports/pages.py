"""Each report as one self-contained HTML page. The templates cut long lists short, and say so."""

from collections import Counter

from featcomb_app.analysis.results import Audit, Comparison
from featcomb_app.labelling.tally import Tally
from featcomb_app.model.predictor import Predictor
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.advice.audit import of_audit
from featcomb_app.reports.advice.comparison import of_comparison
from featcomb_app.reports.advice.evaluation import of_evaluation
from featcomb_app.reports.advice.labelling import of_labelling
from featcomb_app.reports.advice.training import of_training
from featcomb_app.reports.context import PageContext
from featcomb_app.reports.overlays import with_heatmaps, with_overlays
from featcomb_app.reports.rendering import render
from featcomb_app.reports.review import AuditReview, Review
from featcomb_app.reports.tasks import REPORTS
from featcomb_app.tasks.evaluations import Evaluation


def training_page(summary: TrainingSummary, context: PageContext = PageContext()) -> str:
    return render("training.html", context, of_training(summary, context.inputs), summary=summary)


def evaluation_page(
    evaluation: Evaluation, predictor: Predictor | None = None, context: PageContext = PageContext()
) -> str:
    """With its ``predictor``, the pictures show the model's heatmaps."""
    report = REPORTS[evaluation.task]
    worst = report.worst(evaluation)
    mapped = with_heatmaps(predictor, [one.path for one in worst])
    return render(
        report.template,
        context,
        of_evaluation(evaluation, context.inputs),
        evaluation=evaluation,
        worst=worst,
        has_maps=bool(mapped),
        thumbnail=with_overlays(mapped, context),
    )


def audit_page(audit: Audit, context: PageContext = PageContext()) -> str:
    conflicts = set(map(frozenset, audit.conflicts))
    agreeing = [copies for copies in audit.duplicates if frozenset(copies) not in conflicts]
    return render(
        "audit.html",
        context,
        of_audit(audit, context.inputs),
        audit=audit,
        agreeing=agreeing,
        leaks=sorted(audit.leaks or [], key=lambda leak: leak.label == leak.other_label),
        review=AuditReview(audit, context),
    )


def comparison_page(comparison: Comparison, context: PageContext = PageContext()) -> str:
    return render("comparison.html", context, of_comparison(comparison), comparison=comparison)


def labelling_page(tally: Tally, classes: list[str], context: PageContext = PageContext()) -> str:
    counts = {name: tally.per_class.get(name) or Counter() for name in [*classes, *tally.per_class]}
    shown = [*tally.least_sure, *tally.unfamiliar]
    return render(
        "labelling.html",
        context,
        of_labelling(tally, context.inputs),
        tally=tally,
        largest_first=sorted(counts.items(), key=lambda item: -item[1].total()),
        review=Review(classes, context),
        has_maps=any(one.heatmap or one.map for one in shown),
        thumbnail=with_overlays(shown, context),
    )
