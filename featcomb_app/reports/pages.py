"""Each report as one self-contained HTML page. The templates cut long lists short, and say so."""

from collections import Counter

from featcomb_app.analysis.advice.audit import of_audit
from featcomb_app.analysis.advice.comparison import of_comparison
from featcomb_app.analysis.advice.evaluation import of_evaluation
from featcomb_app.analysis.advice.labelling import of_labelling
from featcomb_app.analysis.advice.training import of_training
from featcomb_app.analysis.results import AnyEvaluation, Audit, Comparison, NumberEvaluation
from featcomb_app.labelling.digest import LabellingDigest
from featcomb_app.model.predictor import Predictor
from featcomb_app.model.summary import TrainingSummary
from featcomb_app.reports.context import PageContext
from featcomb_app.reports.overlays import seen_again, with_overlays
from featcomb_app.reports.rendering import render
from featcomb_app.reports.review import AuditReview, Review

MOST_MISTAKES = 120
LARGEST_ERRORS = 20


def training_page(summary: TrainingSummary, context: PageContext = PageContext()) -> str:
    return render("training.html", context, of_training(summary, context.inputs), summary=summary)


def evaluation_page(
    evaluation: AnyEvaluation, predictor: Predictor | None = None, context: PageContext = PageContext()
) -> str:
    """With its ``predictor``, the pictures show the model's maps."""
    worst = (
        evaluation.answers[:LARGEST_ERRORS]
        if isinstance(evaluation, NumberEvaluation)
        else evaluation.mistakes[:MOST_MISTAKES]
    )
    mapped = seen_again(predictor, [one.path for one in worst])
    return render(
        "evaluation.html",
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


def labelling_page(digest: LabellingDigest, classes: list[str], context: PageContext = PageContext()) -> str:
    counts = {name: digest.per_class.get(name) or Counter() for name in [*classes, *digest.per_class]}
    shown = [*digest.least_sure, *digest.unfamiliar]
    return render(
        "labelling.html",
        context,
        of_labelling(digest, context.inputs),
        digest=digest,
        largest_first=sorted(counts.items(), key=lambda item: -item[1].total()),
        review=Review(classes, context),
        has_maps=any(one.evidence or one.map for one in shown),
        thumbnail=with_overlays(shown, context),
    )
