"""Finding unfamiliar images and wrong labels, and the estimate where there are near-duplicates."""

import json

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.accuracy import accuracy_of
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, featcomb, run_parts, show
from featcomb_app import ImageClassifier
from featcomb_app.datasets.reading import read_dataset

OTHER_SETS = ("caltech101", "flower17", "neu", "eurosat", "beans")


def unfamiliar() -> None:
    train, test = next(datasets.splits("scene15"))
    left_out = np.random.default_rng(0).choice(np.unique(train.labels), 5, replace=False)
    known = train[~np.isin(train.labels, left_out)]
    model = ImageClassifier(cache=False).fit(known.paths, known.labels).model_

    def familiarity(images: Images, count: int) -> np.ndarray:
        return np.array([prediction.familiarity for prediction in model.classify(images.sample(count).paths)])

    familiar = familiarity(test[~np.isin(test.labels, left_out)], 800)
    show("Familiar images marked unfamiliar", f"{np.mean(familiar < 0):.1%}")
    outsiders = {"5 left-out classes": familiarity(test[np.isin(test.labels, left_out)], 400)}
    outsiders |= {name: familiarity(datasets.images_in(datasets.root() / name), 150) for name in OTHER_SETS}
    for name, values in outsiders.items():
        area = roc_auc_score(
            np.arange(len(familiar) + len(values)) < len(familiar), np.concatenate([familiar, values])
        )
        show(name, f"AUROC {area:.3f}; marked unfamiliar {np.mean(values < 0):.0%}")


def wrong_labels() -> None:
    train, shares = datasets.images_in(datasets.root() / "scene15" / "train"), []
    classes, labels = np.unique(train.labels, return_inverse=True)
    for seed in (100, 101, 102):
        random, noisy = np.random.default_rng(seed), labels.copy()
        changed = random.choice(len(train), len(train) // 20, replace=False)
        noisy[changed] = (labels[changed] + random.integers(1, len(classes), len(changed))) % len(classes)
        listed = Images(train.paths, classes[noisy]).write_list(SCRATCH / "noisy.csv")
        suspects = json.loads(featcomb("audit", listed, "--json", FEATCOMB_CACHE=SCRATCH / "cache").output)[
            "suspects"
        ]
        first = {suspect["path"] for suspect in suspects[: len(changed)]}
        shares.append(np.mean([str(train.paths[row]) in first for row in changed]))
    show("Changed labels among the first 5% listed", f"{np.mean(shares):.1%} {np.round(shares, 3).tolist()}")


def near_duplicates() -> None:
    """``magnetic`` has up to six exposures of a tile. Neither its groups nor its masks are given."""
    train, test = (
        read_dataset([datasets.root() / "magnetic" / "labels.csv"], purpose=purpose).examples
        for purpose in ("train", "evaluate")
    )
    model = ImageClassifier().fit([one.source for one in train], [one.label for one in train]).model_
    accuracy = accuracy_of(np.array([one.label for one in test]), model.predict([one.source for one in test]))
    show(
        "magnetic without groups",
        f"estimated {100 * model.summary.estimated_accuracy:.1f}, on other tiles {accuracy:.1f}; "
        f"{model.summary.related_groups} groups found",
    )


if __name__ == "__main__":
    run_parts(
        __doc__,
        {"unfamiliar": unfamiliar, "wrong-labels": wrong_labels, "near-duplicates": near_duplicates},
    )
