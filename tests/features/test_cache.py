import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import featcomb_app
from featcomb_app.features.cache import Cache
from featcomb_app.features.config import FeatureConfig
from featcomb_app.features.distance_cache import remembered_distances
from featcomb_app.learning.kernels.kernel import KERNELS
from featcomb_app.model.file import model_digest
from tests.command import featcomb
from tests.pictures import save, texture, texture_folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEATCOMB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def data(tmp_path):
    return texture_folder(tmp_path / "data", range(6))


@pytest.fixture
def extracted(monkeypatch):
    images, extract = [], FeatureConfig.extract
    monkeypatch.setattr(
        FeatureConfig,
        "extract",
        lambda config, batch, *rest: images.extend(batch) or extract(config, batch, *rest),
    )
    return images


def digest(data, **options):
    return model_digest(featcomb_app.train(data, preset="fast", **options).model)


def test_corrections_reuse_everything_and_added_images_cost_only_themselves(data, tmp_path, extracted):
    featcomb_app.train(data, preset="fast").save(tmp_path / "first")
    assert len(extracted) == 5 * 18  # Each image, its three augmented copies and its outlier.
    (data / "blobs" / "blobs-0.png").rename(data / "checks" / "moved.png")
    digest(data)
    assert len(extracted) == 5 * 18
    save(texture("blobs", 77), data / "blobs" / "new.png")
    assert featcomb_app.train(data, from_model=tmp_path / "first").summary.preset == "fast"
    assert len(extracted) == 5 * 19


@pytest.mark.parametrize("change", [{"seed": 1}, {"size": 64}, {"crop": (0, 0, 40, 48)}, {}])
def test_nothing_stale_is_served(data, change):
    before = digest(data)
    if not change:
        save(texture("blobs", 77), data / "blobs" / "blobs-0.png")
    assert digest(data, **change) == digest(data, cache=False, **change) != before


def test_damaged_entries_are_recomputed(data, folder):
    expected, entries = digest(data), sorted(folder.glob("*/*"))
    for number, entry in enumerate(entries):
        content = entry.read_bytes()
        entry.write_bytes(
            [b"", content[:-9], content[:-1] + bytes([content[-1] ^ 1]), entries[-1].read_bytes()][number % 4]
        )
    assert digest(data) == expected


def test_a_cache_that_cannot_be_written_is_no_obstacle_and_no_cache_writes_none(data, folder):
    expected = digest(data, cache=False)
    assert not folder.exists()
    folder.write_text("a file is in the way")
    assert digest(data) == expected


def test_the_size_is_bounded_and_the_newest_entry_stays(folder):
    cache = Cache(limit=400_000)
    for number in range(600):
        cache.put(str(number), {"values": np.full(2000, number % 256, np.uint8)})
    assert 100_000 < sum(entry.stat().st_size for entry in folder.glob("*/*")) <= 400_000
    assert cache.get("599")["values"][0] == 599 % 256 and not cache.get("0")


def test_two_runs_share_it(data, tmp_path):
    def train(name):
        featcomb("train", data, "-o", tmp_path / name, "--preset", "fast", own_process=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(train, "ab"))
    shutil.rmtree(tmp_path / "cache")
    assert model_digest(featcomb_app.load(tmp_path / "a").model) == digest(data)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 99), st.sampled_from(["chi2", "linear", "euclidean"]), st.sampled_from([None, 120]))
def test_remembered_distances_are_the_very_ones_of_a_fresh_run(seed, metric, first):
    random = np.random.default_rng(seed)
    values = random.integers(0, 100, (330, 700)) * (random.random((330, 700)) < 0.5)
    rows = (
        (values / values.sum(axis=1, keepdims=True)).astype(np.float32)
        if metric == "chi2"
        else values.astype(np.int8)
    )
    for _ in range(3):
        chosen = np.sort(np.append(random.choice(330, 310, replace=False), [5, 5]))
        digests = [int(row).to_bytes(2) for row in chosen]
        found = remembered_distances(
            Cache(), f"{seed} {metric}", digests, KERNELS[metric](), rows[chosen], first=first
        )
        np.testing.assert_array_equal(found, KERNELS[metric]().pairwise_distances(rows[chosen], first=first))
