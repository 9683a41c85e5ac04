import numpy as np
import pytest

from featcomb_app.learning.selection.orders import ORDERS

SCORES = np.array([0.2, 0.9, 0.1, 0.5, 0.7])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("descending", [1, 4, 3, 0, 2]), ("ascending", [2, 0, 3, 4, 1]), ("mixed", [1, 2, 4, 0, 3])],
)
def test_ranked_orders(name, expected):
    assert ORDERS[name](SCORES, 0).tolist() == expected


def test_random_order_is_a_permutation_fixed_by_the_seed():
    first, again, other = (ORDERS["random"](SCORES, seed).tolist() for seed in (0, 0, 1))
    assert sorted(first) == list(range(5))
    assert first == again != other
