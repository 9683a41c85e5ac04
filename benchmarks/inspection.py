"""Finding defects, with and without bad images to learn from, beside two peers on ResNet-18.

python -m benchmarks.inspection [defects] [good-only] [peers] [speed]
"""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.preprocessing import StandardScaler

import featcomb_app
from benchmarks.datasets import Images, root
from benchmarks.measuring import SCRATCH, run_parts, seconds, show, side_by_side
from benchmarks.resnet import ResNet18, logistic_regression
from featcomb_app.model.predictor import Predictor

GOOD = {"magnetic": "free", "ksdd": "good", "bottle": "good", "screw": "good"}
#: These have a list with a split, groups and masks; the others have folders, and no bad image to train on.
LISTED = ("magnetic", "ksdd")
MOST_GOOD = 200


def listed(name: str, split: str) -> NDArray:
    rows = np.genfromtxt(root() / name / "labels.csv", None, delimiter=",", names=True, encoding="utf-8")
    return rows[rows["split"] == split]


def images_of(name: str, split: str) -> Images:
    if name in LISTED:
        rows = listed(name, split)
        return Images([root() / name / path for path in rows["path"]], rows["label"])
    paths = sorted((root() / name / split).glob("*/*"))
    return Images(paths, np.array([path.parent.name for path in paths]))


def good_rows(name: str) -> NDArray:
    good = np.flatnonzero(images_of(name, "train").labels == GOOD[name])
    return np.sort(np.random.default_rng(0).permutation(good)[:MOST_GOOD])


def training_list(name: str, rows: NDArray | slice) -> Path:
    """With groups, if the set has them, and without masks."""
    images, path = images_of(name, "train")[rows], SCRATCH / f"{name}-training.csv"
    if name not in LISTED:
        return images.write_list(path)
    # Masks that lie beside images are found without being listed, so the images are copied away from them.
    (folder := SCRATCH / name).mkdir(exist_ok=True)
    copies = [shutil.copyfile(one, folder / f"{one.parents[1].name}-{one.name}") for one in images.paths]
    lines = zip(copies, images.labels, listed(name, "train")["group"][rows], strict=True)
    path.write_text("path,label,group\n" + "".join('"{}",{},{}\n'.format(*line) for line in lines), "utf-8")
    return path


def report(subject: str, model: Predictor, name: str) -> float:
    result = featcomb_app.evaluate(model, root() / name / "labels.csv" if name in LISTED else root() / name)
    # As for the peers, this counts every test image; the rest leave out near-duplicates of training images.
    test = images_of(name, "test")
    auroc = roc_auc_score(test.labels != GOOD[name], [one.score for one in model.classify(test.paths)])
    figures = {
        "AUROC": auroc,
        "mean recall": result.mean_class_accuracy,
        "pixel AUROC": result.pixel_auroc,
        "peak on the defect": result.peak_on_defect,
    }
    show(
        subject,
        ", ".join(f"{what} {100 * value:.1f}" for what, value in figures.items() if value is not None),
    )
    show("  held out", model.summary.inspection.operating_point)
    show("  on the test images", result.operating_point)
    return auroc


def defects() -> None:
    for name in LISTED:
        train = partial(featcomb_app.train, good=GOOD[name])
        report(f"{name}, with masks", train(root() / name / "labels.csv"), name)
        report(f"{name}, labels alone", train(training_list(name, slice(None))), name)


def on_good_images(name: str, cache: bool = True) -> Predictor:
    return featcomb_app.train(
        training_list(name, good_rows(name)), task="anomaly", good=GOOD[name], cache=cache
    )


def good_only() -> None:
    aurocs = [report(f"{name}, good only", on_good_images(name), name) for name in GOOD]
    show("Good only, mean AUROC", f"{100 * np.mean(aurocs):.1f}")


def pooled_stages(images: Images) -> NDArray:
    """The means and maxima of three stages, at each image's own size."""
    network, batches = ResNet18(size=None), range(0, len(images), 32)
    return np.array(
        [
            np.concatenate([pool(maps, axis=(0, 1)) for maps in stages for pool in (np.mean, np.max)])
            for start in batches
            for stages in network.stages(images.paths[start : start + 32], (2, 3, 4))
        ]
    )


def patch_features(paths: list[Path]) -> NDArray:
    """The second and third stages, averaged over 3 x 3 patches: shape (images, 1024, 384)."""
    return np.array(
        [
            np.dstack(
                [
                    cv2.resize(cv2.blur(part, (3, 3)), (32, 32))
                    for maps in stages
                    for part in np.dsplit(maps, maps.shape[2] // 64)
                ]
            ).reshape(1024, -1)
            for stages in ResNet18(size=(256, 256)).stages(paths, (2, 3))
        ]
    )


def patchcore(paths: list[Path], size: int = 2000) -> Callable[[list[Path]], NDArray]:
    """Roth and others 2022: an image's score is its farthest patch's distance from a greedy coreset."""
    patches = patch_features(paths).reshape(-1, 384)
    points = patches @ np.random.default_rng(0).standard_normal((384, 128), np.float32)
    norms, nearest, kept = np.square(points).sum(axis=1), np.full(len(points), np.inf, np.float32), [0]
    while len(kept) < size:
        nearest = np.minimum(nearest, norms + norms[kept[-1]] - 2 * (points @ points[kept[-1]]))
        kept.append(int(nearest.argmax()))
    memory = patches[kept]
    right, squares = -2 * memory.T, np.square(memory).sum(axis=1)

    def score(paths: list[Path]) -> NDArray:
        batches = (patch_features(paths[start : start + 32]) for start in range(0, len(paths), 32))
        return np.array(
            [
                ((one @ right + squares).min(axis=1) + np.square(one).sum(axis=1)).max()
                for batch in batches
                for one in batch
            ]
        )

    return score


def peers() -> None:
    for name in LISTED:
        train, test = images_of(name, "train"), images_of(name, "test")
        scaler = StandardScaler()
        head = logistic_regression(scaler.fit_transform(pooled_stages(train)), train.labels, tuned=True)
        odds = head.predict_proba(scaler.transform(pooled_stages(test)))
        auroc = roc_auc_score(test.labels == GOOD[name], odds[:, list(head.classes_).index(GOOD[name])])
        recall = balanced_accuracy_score(test.labels, head.classes_[odds.argmax(axis=1)])
        show(f"{name}, ResNet-18 at full size", f"AUROC {100 * auroc:.1f}, mean recall {100 * recall:.1f}")
    for name, good in GOOD.items():
        score, test = patchcore(images_of(name, "train")[good_rows(name)].paths), images_of(name, "test")
        show(f"{name}, PatchCore", f"AUROC {100 * roc_auc_score(test.labels != good, score(test.paths)):.1f}")


def speed(name: str = "bottle") -> None:
    good, test = images_of(name, "train")[good_rows(name)].paths, images_of(name, "test").paths
    model, score = on_good_images(name), patchcore(good)
    contests = {
        f"Training on {len(good)} images": (
            partial(on_good_images, name, cache=False),
            partial(patchcore, good),
        ),
        f"Labelling {len(test)} images": (partial(model.classify, test), partial(score, test)),
    }
    for subject, contenders in contests.items():
        ours, theirs = side_by_side(3, *(partial(seconds, one) for one in contenders))
        show(subject, f"{ours:.2f} s against PatchCore's {theirs:.2f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    run_parts(__doc__, {"defects": defects, "good-only": good_only, "peers": peers, "speed": speed})
