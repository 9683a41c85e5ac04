"""Made-up results for the pages to draw."""

import numpy as np
from PIL import Image

from featcomb_app.analysis import results
from featcomb_app.labelling.tally import Tally
from featcomb_app.learning.targets.metrics import ClassRecall, Threshold, number_figures
from featcomb_app.model.summary import CurvePoint, FeatureScore, TrainingSummary
from featcomb_app.tasks import evaluations
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.registry import CLASSES

AWKWARD = ["<script>", '"a,b"', "=1+1", "$x^$", "猫", "قطة", "</script><b id='injected'>"]
FEATURES = ["sift", "hog360", "gist", "lbp", "gvh"]
THRESHOLDS = [
    Threshold(0, 1, 0.84),
    Threshold(0.5, 0.9, 0.89),
    Threshold(0.9, 0.55, 0.98),
    Threshold(1, 0, None),
]


def write_images(folder, count):
    paths = [folder / f"{number}.png" for number in range(count)]
    for number, path in enumerate(paths):
        Image.new("RGB", (48, 32), (number * 20 % 256, 90, 160)).save(path)
    return list(map(str, paths))


def summary(classes):
    curve = [
        CurvePoint(name, 0.85 - (n - 2) ** 2 / 70, 0.4 + (n - 2) ** 2 / 20) for n, name in enumerate(FEATURES)
    ]
    return TrainingSummary(
        preset="default",
        seed=0,
        images=30 * len(classes),
        classes=classes,
        selected=FEATURES[:3],
        features=[
            FeatureScore(name, f"What {name} looks at", 0.5 - n / 20, 0.8 - n / 10, (n < 3) / 3)
            for n, name in enumerate(FEATURES)
        ],
        curves={"dominant-set": [curve[n] for n in (1, 0, 4, 3, 4)], "leave-one-out": curve},
        order="leave-one-out",
        peak=3,
        estimated_accuracy=0.85,
        accuracy_interval=(0.81, 0.88),
        per_class=[
            ClassRecall(name, 30, 1 - n % 7 / 10, {classes[n - 1]: 3}) for n, name in enumerate(classes)
        ],
        thresholds=THRESHOLDS,
        size=256,
        stored_images=30 * len(classes),
    )


def evaluation(classes, paths):
    counts = np.random.default_rng(0).poisson(4 / len(classes), (len(classes),) * 2)
    np.fill_diagonal(counts, 20)
    return evaluations.ClassEvaluation(
        images=int(counts.sum()),
        accuracy=0.84,
        mean_class_accuracy=0.83,
        per_class={
            name: evaluations.ClassScores(24, 0.9 if n else None, 0.8, 0.85 - n % 5 / 10)
            for n, name in enumerate(classes)
        },
        classes=classes,
        confusion=counts.tolist(),
        calibration_error=0.03,
        calibration=[evaluations.CalibrationBin(n / 10, n / 10 - n % 3 / 30, 5 * n) for n in range(3, 10)],
        thresholds=THRESHOLDS,
        mistakes=[evaluations.Mistake(path, classes[0], classes[1], 0.9) for path in paths],
        trained_on=2,
        unknown_classes={"unseen": 4},
        skipped=[results.Skipped("bad\udcff.jpg", "not an image")],
    )


def number_evaluation(paths):
    """Only the first answer's interval misses its year."""
    errors = [4.2] + [1.0] * (len(paths) - 1)
    answers = [
        evaluations.NumberAnswer(path, 2000 + n, *(2000 + n + error + reach for reach in (0, -3, 3)))
        for n, (path, error) in enumerate(zip(paths, errors, strict=True))
    ]
    table = np.array([(one.label, one.predicted, one.low, one.high) for one in answers])
    figures = vars(number_figures(table[:, 0], table[:, 1:], are_grades=False))
    basis = {"images": len(paths), "trained_on": 0, "unknown_classes": {}, "skipped": []}
    return evaluations.NumberEvaluation(task="number", answers=answers, **basis, **figures)


def audit(classes, paths):
    """Every image is suspected of being in the class after its own, and the first two are copies."""
    labels = {path: classes[n % len(classes)] for n, path in enumerate(paths)}
    pairs = [paths[start : start + 2] for start in range(0, len(paths) - 1, 2)]
    return results.Audit(
        images=len(paths),
        classes=classes,
        suspects=[
            results.Suspect(path, labels[path], classes[(n + 1) % len(classes)], 0.02, 0.9)
            for n, path in enumerate(paths)
        ],
        duplicates=pairs,
        conflicts=pairs[::2],
        outliers=paths[::3],
        small_classes={classes[0]: 2},
        leaks=[results.Leak(*pair) for pair in pairs],
        labels=labels,
        skipped=[results.Skipped("bad\udcff.jpg", "not an image")],
    )


def comparison(methods, sizes):
    def scored(names, best):
        return [results.MethodResult(name, best - n / 50, 0.01, 0.2 * 3**n) for n, name in enumerate(names)]

    curves = {"descending": [0.7, 0.8, 0.84, 0.83, 0.82], "ascending": [0.4, 0.6, 0.7, 0.78, 0.82]}
    rounds = [
        results.ComparisonRound(
            size, 5, scored(methods, 0.9 - 1 / (size or 20)), scored(FEATURES, 0.66), curves, 12.5, 1000
        )
        for size in sizes
    ]
    return results.Comparison(1500, ["a", "b"], rounds)


def digest(classes, paths):
    """Confidence rises along ``paths``, and the runner-up is the next class."""
    made = Tally(CLASSES)
    for n, path in enumerate(paths):
        label, confidence = classes[n % len(classes)], 0.5 + n / len(paths) / 2
        top = {label: confidence, classes[(n + 1) % len(classes)]: 1 - confidence}
        made.add(Prediction(path, label, confidence, "unfamiliar" if n % 10 == 9 else "unsure", top=top))
    made.add(Prediction("bad\udcff.jpg", "", None, "error", "not an image"))
    return made
