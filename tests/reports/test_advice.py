from dataclasses import replace
from pathlib import Path

import pytest

from featcomb_app.analysis import results
from featcomb_app.inspection.decision import Inspection
from featcomb_app.learning.targets.metrics import ClassRecall, TagFigures, TagScores, Tradeoff
from featcomb_app.model.summary import DriftResult, LearningPoint
from featcomb_app.reports import tables
from featcomb_app.reports.advice.advice import Step
from featcomb_app.reports.advice.audit import of_audit
from featcomb_app.reports.advice.comparison import of_comparison
from featcomb_app.reports.advice.evaluation import of_evaluation
from featcomb_app.reports.advice.labelling import of_labelling
from featcomb_app.reports.advice.training import of_training
from featcomb_app.reports.context import Context
from tests.reports import records

UNTRIED = Tradeoff(0.0, None, None, 0.02, (0.0, 0.1))


def said(advice):
    return " ".join([*advice.caveats, *advice.verdict, *(step.text for step in advice.steps)])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"per_class": [ClassRecall("a", 30, 1, {}), ClassRecall("b", 1, None, {})]},
            "Add images of b (only 1)",
        ),
        (
            {"learning_curve": [LearningPoint(30, 0.78), LearningPoint(60, 0.85)]},
            "from 30 to 60 gained 7 points",
        ),
        ({"learning_curve": [LearningPoint(30, 0.86), LearningPoint(60, 0.85)]}, "too few images to tell"),
        (
            {"images": 600, "learning_curve": [LearningPoint(300, 0.85), LearningPoint(600, 0.85)]},
            "may help little",
        ),
        ({"drift": [DriftResult("blur", 0.5, matters=False, is_sensitive=True)]}, "sensitive to blur"),
        ({"drift": [DriftResult("blur", 0.5, matters=True, is_sensitive=True)]}, "differ in blur"),
        ({"estimated_accuracy": 0.6, "accuracy_interval": (0.45, 0.7)}, "no better than guessing"),
        ({"estimated_accuracy": 1.0, "accuracy_interval": (0.8, 1.0)}, "up to 20% of new images wrong"),
        ({"inspection": Inspection("a", 1, 0.02, is_promised=False)}, "to promise 2% takes 49"),
        ({"task": "anomaly", "inspection": Inspection("a", operating_point=UNTRIED)}, "misses is unknown"),
        (
            {
                "task": "tags",
                "per_class": [],
                "tags": TagFigures(
                    per_tag={"rust": TagScores(12, None, 0, 0, 0.3, 0.5)},
                    mean_average_precision=0.3,
                    macro_f1=0,
                ),
            },
            "never gives the tag rust",
        ),
    ],
)
def test_training_advice_follows_from_the_summary(fields, expected):
    plain = records.summary(["a", "b"])
    advice = of_training(replace(plain, **fields), Context())
    assert expected in said(advice) and expected not in said(of_training(plain, Context()))
    assert 1 <= len(advice.steps) <= 2


def test_images_of_a_class_that_the_model_never_saw_stand_beside_the_figure():
    perfect = replace(records.evaluation(["a", "b"], []), images=80, accuracy=1.0, mean_class_accuracy=1.0)
    advice = of_evaluation(replace(perfect, unknown_classes={"c": 20}), Context())
    assert advice.figure.value == "100.0%"
    assert (
        "20 images (20%) of c" in advice.caveats[0] and "80.0% of the images are right" in advice.caveats[0]
    )


@pytest.mark.parametrize(
    ("accuracies", "spread", "splits", "test_images", "has_winner"),
    [
        ((1.0, 1.0), 0, 3, 100, False),
        ((0.9, 0.88), 0, 1, 100, False),
        ((0.9, 0.88), 0, 1, 10_000, True),
        ((0.9, 0.88), 0.03, 5, 10_000, False),
    ],
)
def test_a_winner_must_beat_the_noise(accuracies, spread, splits, test_images, has_winner):
    methods = [results.MethodResult(name, one, spread, 1) for name, one in zip("ab", accuracies, strict=True)]
    only = results.ComparisonRound(10, splits, methods, [], {}, 1, test_images)
    verdict = said(of_comparison(results.Comparison(200, ["x", "y"], [only])))
    assert ("a wins" in verdict, "No method wins" in verdict) == (has_winner, not has_winner)
    assert ("±" in str(tables.methods(only))) == (splits > 1)


def test_an_audit_counts_each_image_once_and_tells_of_leaks_whose_labels_differ():
    leaks = [results.Leak("0", "x", "a", "b"), results.Leak("1", "x", "b", "b")]
    advice = of_audit(replace(records.audit(["a", "b"], list("0123")), leaks=leaks), Context())
    assert advice.figure.value == "4" and "2 images, 1 of them under another label" in said(advice)


def test_labelling_with_a_good_class_leads_with_the_rejected():
    trained = replace(records.summary(["fine", "torn"]), inspection=Inspection("fine"))
    figure = of_labelling(records.digest(trained.classes, list("01234")), Context(trained=trained)).figure
    assert (figure.name, figure.value) == ("Rejected", "2")


def test_a_path_in_a_command_stays_a_path():
    assert Step("", ("audit", Path("-rf"), Path("$(a b)"))).command_line() == "audit ./-rf '$(a b)'"
