"""Each report as one self-contained HTML page. The templates cut long lists short, and say so."""

from collections import Counter

from featcomb_app.analysis.results import Audit, Comparison, Evaluation
from featcomb_app.labelling.digest import LabellingDigest
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports import confusion, figures
from featcomb_app.reports.context import PageContext
from featcomb_app.reports.rendering import render
from featcomb_app.reports.review import AuditReview, Review


def training_page(summary: TrainingSummary, context: PageContext = PageContext()) -> str:
    return render(
        "training.html",
        context,
        summary=summary,
        accuracy_chart=figures.selection_curves(summary, loss=False),
        loss_chart=figures.selection_curves(summary, loss=True),
        kept_chart=figures.accuracy_against_kept(summary.thresholds),
        weakest_first=sorted(summary.per_class, key=lambda one: (one.recall is None, one.recall or 0)),
    )


def evaluation_page(evaluation: Evaluation, context: PageContext = PageContext()) -> str:
    return render(
        "evaluation.html",
        context,
        evaluation=evaluation,
        matrix=confusion.matrix(evaluation.classes, evaluation.confusion),
        confusions=confusion.commonest(evaluation.classes, evaluation.confusion),
        calibration_chart=figures.calibration(evaluation.calibration),
        kept_chart=figures.accuracy_against_kept(evaluation.thresholds),
        weakest_first=sorted(evaluation.per_class.items(), key=lambda item: item[1].f1),
    )


def audit_page(audit: Audit, context: PageContext = PageContext()) -> str:
    conflicts = set(map(frozenset, audit.conflicts))
    agreeing = [copies for copies in audit.duplicates if frozenset(copies) not in conflicts]
    return render("audit.html", context, audit=audit, agreeing=agreeing, review=AuditReview(audit, context))


def comparison_page(comparison: Comparison, context: PageContext = PageContext()) -> str:
    return render(
        "comparison.html",
        context,
        comparison=comparison,
        size_chart=figures.accuracy_against_training_size(comparison),
        order_curves=figures.order_curves,
    )


def labelling_page(digest: LabellingDigest, classes: list[str], context: PageContext = PageContext()) -> str:
    counts = {name: digest.per_class.get(name) or Counter() for name in [*classes, *digest.per_class]}
    largest_first = sorted(counts.items(), key=lambda item: -item[1].total())
    return render(
        "labelling.html", context, digest=digest, largest_first=largest_first, review=Review(classes, context)
    )
