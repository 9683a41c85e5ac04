import numpy as np
import pytest

from featcomb_app.features import store
from featcomb_app.features.store import FeatureStore


@pytest.mark.parametrize("limit", [0, 100, 10**6], ids=["files", "both", "memory"])
def test_features_come_back_as_they_went_in_and_outlast_the_store(monkeypatch, limit):
    monkeypatch.setattr(store, "IN_MEMORY_BYTES", limit)
    random = np.random.default_rng(0)
    features = {"small": random.integers(9, size=(7, 3), dtype=np.int8), "large": random.random((7, 4, 5))}
    rows = [{name: values[at] for name, values in features.items()} for at in range(7)]
    with FeatureStore(7) as held:
        held.extend(rows[:2])
        held.extend(rows[2:])
        found = {name: held[name] for name in features}
    for name, values in features.items():
        np.testing.assert_array_equal(found[name], values, strict=True)
