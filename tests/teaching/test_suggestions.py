import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import featcomb_app
from featcomb_app.images.view import View
from featcomb_app.parallel.workers import Workers
from featcomb_app.teaching import pool
from featcomb_app.teaching.background import pools_of
from featcomb_app.teaching.learner import Learner
from featcomb_app.teaching.session import Session
from tests.command import error_of, featcomb_json
from tests.duplicates.shots import moved, noisy, scene
from tests.pictures import TEXTURES, save, texture


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unlabelled")
    for kind, count in (("blobs", 16), ("checks", 8), ("stripes", 3), ("rings", 6)):
        for seed in range(200, 200 + count):
            save(texture(kind, seed), folder / f"{kind}-{seed}.png")
    (folder / "broken.png").write_text("no image")
    return folder


def kind_of(path):
    return Path(path).name.split("-")[0]


def test_it_covers_the_folder_and_then_goes_by_the_labels(folder, tmp_path):
    first = featcomb_json("suggest", folder, "--count", 6, "--jobs", 1)
    assert {kind_of(one["path"]) for one in first} == {*TEXTURES, "rings"}
    assert {one["reason"] for one in first} == {"covers the folder"}
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert [Path(one.path).name for one in featcomb_app.suggest(copy, count=6, jobs=2)] == [
        Path(one["path"]).name for one in first
    ]

    (labels := tmp_path / "labels.csv").write_text(
        "path,label\n" + "".join(f"{one['path']},{kind_of(one['path'])}\n" for one in first)
    )
    rest = featcomb_app.suggest(folder, labels=labels, count=100)
    assert len({one.path for one in rest} | {one["path"] for one in first}) == len(rest) + 6 == 33
    assert {"in doubt", "random check"} <= {one.reason for one in rest}
    assert "not a file" in error_of("suggest", folder, "--labels", tmp_path / "mistyped.csv")


def test_a_model_is_corrected_and_not_forgotten(folder, model_path, tmp_path):
    session = Session(folder, tmp_path / "labels.csv", None, featcomb_app.load(model_path))
    *_, (whole, prior) = pools_of(session, session.view(None, None), Workers(1))
    rows = {
        kind: [row for row, path in enumerate(session.paths) if kind_of(path) == kind]
        for kind in (*TEXTURES, "rings")
    }
    session.decide(rows["rings"][:3], "rings")
    session.decide(rows["blobs"][:3], "blobs")
    session.rename("checks", "squares")
    guesses = Learner(session.task).learn(whole, session.labels, prior.renamed(session.names.renamed)).guesses
    assert [{guesses.answer(row).label for row in same} for same in rows.values()] == [
        {"blobs"},
        {"squares"},
        {"stripes"},
        {"rings"},
    ]


def test_a_pool_grows_in_steps_to_nearly_the_exact_kernels(folder, monkeypatch):
    paths = list(np.random.default_rng(0).permutation(sorted(folder.glob("*.png"))))
    for name, value in {"FIRST_LANDMARKS": 12, "CHUNK": 5, "FEWEST_LANDMARKS": 1}.items():
        monkeypatch.setattr(pool, name, value)
    *_, exact = pool.growing_pool(paths, View(48), Workers(1), None)
    monkeypatch.setattr(pool, "MOST_LANDMARKS", 20)
    steps = list(pool.growing_pool(paths, View(48), Workers(1), None, lambda: [33]))
    assert [int(step.ready.sum()) for step in steps][:1] + [step.is_complete for step in steps[-2:]] == [
        12,
        False,
        True,
    ]
    assert steps[-2].ready[33] or 33 in exact.unreadable
    kernels = steps[-1].kernels(exact.landmarks.rows)
    assert np.abs(kernels - exact.landmarks.kernels).mean() < 0.02


def test_bursts_that_are_labelled_whole_do_not_inflate_the_estimate(tmp_path, caplog):
    """The labels are chance, so of the 60% that is guessed, half is right. One draw of 40 is 5 points off."""
    for seed, shot in product(range(100), range(5)):
        save(noisy(moved(scene(seed, 64, 64), shot - 2, 1.1), shot), tmp_path / f"{seed}-{shot}.png")
    for draw in range(5):
        chosen = np.random.default_rng(draw).permutation(100)[:40]
        lines = [f"{seed}-{shot}.png,{'ab'[at % 2]}" for at, seed in enumerate(chosen) for shot in range(5)]
        (tmp_path / "taught.csv").write_text("\n".join(["path,label", *lines]))
        with caplog.at_level("INFO"):
            featcomb_app.suggest(tmp_path)
    shares, lows, highs = np.array(re.findall(r"about (\d+)% \((\d+)% to (\d+)%", caplog.text), int).T
    assert len(shares) == 5 and abs(shares.mean() - 70) <= 4
    assert ((lows <= 70) & (highs >= 70)).sum() >= 4
