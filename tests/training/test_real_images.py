"""Each task on public images. A limit lies a little below what is measured, and far above chance."""

import os
from pathlib import Path

import pandas as pd
import pytest

import featcomb_app

DATA = Path(os.environ.get("FEATCOMB_DATASETS", ""))
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("FEATCOMB_DATASETS" not in os.environ, reason="needs the benchmark sets"),
]


@pytest.mark.parametrize(
    ("name", "preset", "least"),
    [("eurosat", "default", 0.82), ("scene15/train", "paper", 0.66), ("flower17", "fast", 0.68)],
)
def test_classes(name, preset, least):
    def listed(part):
        paths = [
            path for folder in sorted((DATA / name).iterdir()) for path in sorted(folder.iterdir())[part]
        ]
        return pd.DataFrame({"path": map(str, paths), "label": [path.parent.name for path in paths]})

    model = featcomb_app.train(listed(slice(0, 60, 3)), preset=preset)
    assert featcomb_app.evaluate(model, listed(slice(1, 60, 6))).accuracy >= least


def test_tags():
    table = pd.read_csv(DATA / "coffee/dataset.csv")
    reading = {"images": DATA / "coffee", "target": "miner,rust,phoma,cercospora"}
    model = featcomb_app.train(table[0::6], task="tags", preset="fast", **reading)
    result = featcomb_app.evaluate(model, table[1::6], **reading)
    assert result.mean_average_precision > 0.82
    assert abs(model.summary.tags.mean_average_precision - result.mean_average_precision) < 0.1


def test_a_number():
    table = pd.read_csv(DATA / "cells/counts.csv")
    reading = {"images": DATA / "cells", "target": table.columns[1]}
    model = featcomb_app.train(table[0::4], task="number", preset="fast", **reading)
    result = featcomb_app.evaluate(model, table[1::4], **reading)
    assert result.mean_absolute_error < 0.12 * result.baseline_error and result.coverage > 0.8


def test_good_and_bad_parts():
    model = featcomb_app.train(DATA / "ksdd/labels.csv", preset="fast", max_missed=0.1)
    result = featcomb_app.evaluate(model, DATA / "ksdd/labels.csv")
    assert result.auroc > 0.97 and result.peak_on_defect > 0.8 and result.operating_point.rejected < 0.05


def test_good_parts_alone():
    result = featcomb_app.evaluate(featcomb_app.train(DATA / "aliens", task="anomaly"), DATA / "aliens")
    assert result.auroc > 0.85 and result.operating_point.rejected_interval[0] < 0.02
