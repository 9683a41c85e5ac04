import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.learning.folds import stratified_folds

quick = settings(derandomize=True, deadline=None, max_examples=50)


@quick
@given(st.lists(st.integers(0, 5), min_size=1, max_size=80), st.integers(2, 6))
def test_ungrouped_folds_are_even_overall_and_in_each_class(labels, count):
    labels = np.array(labels)
    folds = stratified_folds(labels, np.arange(len(labels)), count=count, seed=0)
    for chosen in [folds, *(folds[labels == label] for label in set(labels))]:
        assert np.ptp(np.bincount(chosen, minlength=count)) <= 1


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-4, 12)), min_size=1, max_size=80))
def test_groups_stay_whole_and_fill_every_fold(images):
    labels, groups = np.array(images).T
    folds = stratified_folds(labels, groups, count=4, seed=0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == min(4, len(set(groups)))


def test_the_seed_decides():
    first, again, other = (
        stratified_folds(np.arange(40) % 2, np.arange(40), count=5, seed=seed).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other
