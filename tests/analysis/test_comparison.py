import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import cdist

from featcomb_app import FeatcombError
from featcomb_app.analysis.matrices import read_matrices
from featcomb_app.analysis.splits import random_splits
from featcomb_app.learning.baselines.combiners import COMBINERS
from tests.command import error_of, featcomb, featcomb_json

LABELS = np.repeat(np.arange(3), 20)


def distances(labels, strength, seed):
    points = strength * np.eye(labels.max() + 1)[labels] + np.random.default_rng(seed).normal(
        size=(len(labels), labels.max() + 1)
    )
    return cdist(points, points).astype(np.float32)


def accuracies(rows):
    return {row["name"]: row["accuracy"] for row in rows}


def test_every_combiner_on_precomputed_distances(tmp_path):
    np.savez(tmp_path / "d.npz", good=distances(LABELS, 8, 0), noise=distances(LABELS, 0, 1), labels=LABELS)
    options = [
        "--methods",
        "combiners",
        "--train-per-class",
        "5,10",
        "--splits",
        2,
        "--report",
        tmp_path / "page.html",
    ]
    small, large = featcomb_json("compare", tmp_path / "d.npz", *options)["rounds"]
    assert (small["train_per_class"], large["splits"]) == (5, 2)
    assert (
        list(accuracies(large["methods"])) == list(COMBINERS)
        and min(accuracies(large["methods"]).values()) > 0.9
    )
    singles = accuracies(large["single_features"])
    assert singles["good"] == large["curves"]["descending"][0] == 1
    assert singles["noise"] == large["curves"]["ascending"][0] < 0.6
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_matlab_files_as_oxford_lays_them_out(tmp_path):
    labels, number = np.arange(1360) // 80, np.arange(1, 1361, dtype=np.uint16)
    scipy.io.savemat(tmp_path / "d.mat", {"D_hsv": distances(labels, 9, 0)})
    scipy.io.savemat(
        tmp_path / "datasplits.mat",
        {"trn1": number[number % 4 < 2], "val1": number[number % 4 == 2], "tst1": number[number % 4 == 3]},
    )
    (split,) = read_matrices([tmp_path / "d.mat", tmp_path / "datasplits.mat"]).splits
    assert len(split.train[0]) == 1020 and split.test[0][0] == 2
    done = featcomb(
        "compare", tmp_path / "d.mat", "--split-file", tmp_path / "datasplits.mat", "--methods", "average"
    )
    assert "Given splits" in done.stdout and "100.0%" in done.stdout and "Flower-17" in done.stderr


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"d": distances(LABELS, 1, 0)}, "labels"),
        ({"d": np.exp(-distances(LABELS, 1, 0)), "labels": LABELS}, "like a kernel"),
        ({"d": distances(LABELS, 1, 0) * np.nan, "labels": LABELS}, "finite"),
        ({"d": distances(LABELS, 1, 0), "labels": LABELS, "train": [0, 60], "test": [2]}, "outside"),
        ({"d": distances(LABELS, 1, 0), "labels": LABELS, "train": [0, 30], "test": [30]}, "same image"),
        ({"d": np.array([None])}, "plain arrays"),
    ],
)
def test_bad_matrices_are_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(FeatcombError, match=cause):
        read_matrices([tmp_path / "d.npz"])


def test_combiners_and_codings_on_images_with_given_splits(train_folder, tmp_path):
    rows = [
        f"{path},{path.parent.name},{'test' if at % 3 else 'train'}"
        for at, path in enumerate(sorted(train_folder.glob("*/*")))
    ]
    (tmp_path / "splits.csv").write_text("\n".join(["path,label,split1", *rows]), encoding="utf-8")
    options = ["--split-file", tmp_path / "splits.csv", "--methods", "iac,llc,fisher", "--words", 16]
    (result,) = featcomb_json("compare", train_folder, *options)["rounds"]
    assert (
        list(accuracies(result["methods"])) == ["iac", "llc", "fisher"]
        and len(result["single_features"]) == 8
    )
    assert min(accuracies(result["methods"]).values()) > 0.9
    assert "no method called 'mkl'" in error_of("compare", train_folder, "--methods", "mkl")
    assert "smallest class has 12" in error_of("compare", train_folder, "--train-per-class", 12)


def test_random_splits_nest_and_never_share_a_group():
    groups = np.arange(60) // 4 * 4
    for split in random_splits(LABELS, groups, [6, 3], 3, seed=0):
        assert np.bincount(LABELS[split.train[1]]).tolist() == [6, 6, 6] and set(split.train[0]) < set(
            split.train[1]
        )
        assert len(split.test[1]) == 36 and not set(groups[split.train[1]]) & set(groups[split.test[1]])
