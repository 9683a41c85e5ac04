import numpy as np
import pytest
import scipy.io

from featcomb_app import FeatcombError
from featcomb_app.analysis.matrices import read_matrices

LABELS = np.arange(6) % 2
DISTANCES = 1 - np.eye(6)


def saved(path, **arrays):
    path.parent.mkdir(exist_ok=True)
    scipy.io.savemat(path, arrays) if path.suffix == ".mat" else np.savez(path, **arrays)
    return path


def test_matrices_of_one_name_in_several_files_are_all_kept(tmp_path):
    names = ["shape.npz", "a/colour.npz", "b/colour.npz"]
    paths = [saved(tmp_path / name, d=DISTANCES * (at + 1), labels=LABELS) for at, name in enumerate(names)]
    found = read_matrices([*paths, saved(tmp_path / "more.mat", other=DISTANCES * 4), paths[0]]).distances
    assert list(found) == ["shape:d", f"{paths[1]}:d", f"{paths[2]}:d", "other"]
    assert [matrix.max() for matrix in found.values()] == [1, 2, 3, 4]


@pytest.mark.parametrize("other", [{"labels": 1 - LABELS}, {"trn": [0, 1, 2]}])
def test_files_that_disagree_on_labels_or_splits_are_refused(tmp_path, other):
    first = saved(tmp_path / "a.npz", d=DISTANCES, labels=LABELS, train=[0, 1], test=[4, 5])
    with pytest.raises(FeatcombError, match=r"a\.npz and .*b\.npz differ"):
        read_matrices([first, saved(tmp_path / "b.npz", **other)])


@pytest.mark.parametrize("name", ["d.mat", "d.npz"])
@pytest.mark.parametrize("kind", [bool, np.uint8, float])
def test_a_split_may_be_a_mask(tmp_path, name, kind):
    train = np.array([1, 1, 0, 1, 0, 1], bool)
    path = saved(
        tmp_path / name, d=DISTANCES, labels=LABELS, trn1=train.astype(kind), tst1=(~train).astype(kind)
    )
    (split,) = read_matrices([path]).splits
    assert (split.train[0].tolist(), split.test[0].tolist()) == ([0, 1, 3, 5], [2, 4])


def test_a_mask_of_the_wrong_length_is_refused(tmp_path):
    path = saved(tmp_path / "d.npz", d=DISTANCES, labels=LABELS, train=[True, True], test=[4])
    with pytest.raises(FeatcombError, match="mask of all 6"):
        read_matrices([path])


def test_splits_come_in_the_order_of_their_numbers(tmp_path):
    splits = {"trn10": [0, 1], "tst10": [5], "trn2": [0, 1], "tst2": [4]}
    found = read_matrices([saved(tmp_path / "d.npz", d=DISTANCES, labels=LABELS, **splits)]).splits
    assert [split.test[0].tolist() for split in found] == [[4], [5]]


def test_only_oxfords_own_names_stand_for_flower_17(tmp_path):
    distances = 1 - np.eye(1360, dtype=np.uint8)
    found = read_matrices([saved(tmp_path / "d.mat", D_siftint=distances)])
    assert found.labels.tolist() == sorted([*range(17)] * 80)
    with pytest.raises(FeatcombError, match="labels"):
        read_matrices([saved(tmp_path / "d.mat", mine=distances)])
