"""Finding unfamiliar images, wrong labels and copies."""

import json
import shutil

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.datasets import Images
from benchmarks.measuring import SCRATCH, featcomb, run_parts, show
from featcomb_app import ImageClassifier
from featcomb_app.features.scanning import Scan, scan
from featcomb_app.images.survey import fit_view
from featcomb_app.learning.related.copies import duplicate_pairs
from featcomb_app.parallel.workers import Workers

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
    strangers = {"5 left-out classes": familiarity(test[np.isin(test.labels, left_out)], 400)}
    strangers |= {name: familiarity(datasets.images_in(datasets.root() / name), 150) for name in OTHER_SETS}
    for name, values in strangers.items():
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


def copies() -> None:
    folder = SCRATCH / "copies"
    for name in ("scene15/test", *OTHER_SETS):
        originals = datasets.images_in(datasets.root() / name).sample(400).paths
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        paths = originals + [folder / f"{number}.jpg" for number in range(len(originals))]
        for source, copy in zip(originals, paths[len(originals) :], strict=True):
            with Image.open(source) as image:
                image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS).save(
                    copy, quality=60
                )
        with Workers() as workers:
            scans = scan(paths, fit_view(paths, size=None, crop=None), workers, None)
        pairs = duplicate_pairs(np.array([one.fingerprint for one in scans if isinstance(one, Scan)]))
        planted = np.count_nonzero(pairs[:, 1] - pairs[:, 0] == len(originals))
        show(
            f"Copies in {name}",
            f"{planted / len(originals):.1%} found; {len(pairs) - planted} other pairs of {len(pairs)}",
        )


if __name__ == "__main__":
    run_parts(__doc__, {"unfamiliar": unfamiliar, "wrong-labels": wrong_labels, "copies": copies})
