import numpy as np
import pytest

import featcomb_app
from featcomb_app import FeatcombError, ImageClassifier, ImageRegressor
from tests.command import error_of, featcomb, featcomb_json, rows_of
from tests.pictures import TEXTURES, dots, save, tagged


def marks_of(seed):
    return np.random.default_rng(seed).random(3) < (0.5, 0.4, 0.2)


def picture(seed):
    return tagged(np.array(TEXTURES)[marks_of(seed)], seed)


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    """The first image's tags are given wrongly, and a fifth of the checks are unknown."""
    folder, lines = tmp_path_factory.mktemp("tags"), ["id,blobs,checks,stripes,split"]
    for seed in range(90):
        save(picture(seed), folder / "images" / f"leaf_{seed:03}.png")
        cells = ["yes" if mark != (seed == 0) else "no" for mark in marks_of(seed)]
        cells[1] *= seed % 5 != 4
        lines.append(",".join([str(seed), *cells, "train" if seed < 60 else "test"]))
    (folder / "list.csv").write_text("\n".join(lines))
    featcomb(
        "train",
        folder / "list.csv",
        "-o",
        folder / "model",
        "--task",
        "tags",
        "--target",
        ",".join(TEXTURES),
        "--preset",
        "fast",
    )
    return folder


@pytest.fixture(scope="module")
def dishes(tmp_path_factory):
    """One count is wild."""
    folder, lines = tmp_path_factory.mktemp("counts"), ["path;count;split"]
    for seed in range(130):
        save(dots(seed % 31, seed), folder / f"{seed}.png")
        lines.append(f"{seed}.png;{900 if seed == 5 else seed % 31};{'train' if seed < 70 else 'test'}")
    (folder / "list.csv").write_text("\n".join(lines))
    featcomb(
        "train",
        folder / "list.csv",
        "-o",
        folder / "model",
        "--task",
        "number",
        "--target",
        "count",
        "--preset",
        "fast",
    )
    return folder


def test_tags_are_learned_measured_and_labelled(leaves, tmp_path):
    result = featcomb_json("evaluate", leaves / "model", leaves / "list.csv")
    assert (
        result["mean_average_precision"] > 0.98
        and result["macro_f1"] > 0.9
        and list(result["per_tag"]) == list(TEXTURES)
    )
    save(tagged(["blobs", "stripes"], 500), tmp_path / "new" / "both.png")
    save(tagged([], 501), tmp_path / "new" / "none.png")
    featcomb("label", leaves / "model", tmp_path / "new", "-o", tmp_path / "out.csv")
    assert [row["label"] for row in rows_of(tmp_path / "out.csv")] == ["blobs|stripes", ""]
    (answer,) = featcomb_json("classify", leaves / "model", tmp_path / "new" / "both.png", "--explain")
    assert answer["top"].keys() == set(TEXTURES) and answer["top"]["checks"] < 0.3 < answer["top"]["stripes"]


def test_a_wild_label_does_not_wreck_a_count_and_the_intervals_cover(dishes):
    result = featcomb_json("evaluate", dishes / "model", dishes / "list.csv")
    assert result["mean_absolute_error"] < 1.5 and result["r2"] > 0.95 and result["coverage"] >= 0.8
    empty, full = featcomb_app.load(dishes / "model").classify([dots(0, 900), dots(25, 900)])
    assert isinstance(full.label, int) and full.low <= full.label <= full.high and abs(full.label - 25) <= 3
    assert empty.low == 0 and empty.value >= 0


def test_audit_names_doubtful_tags_and_values(leaves, dishes):
    tags = featcomb_app.audit(leaves / "list.csv", task="tags", target=TEXTURES, preset="fast").suspects[0]
    assert tags.path.endswith("leaf_000.png") and tags.suggested == "|".join(np.array(TEXTURES)[marks_of(0)])
    value = featcomb_app.audit(dishes / "list.csv", task="number", target="count", preset="fast").suspects[0]
    assert value.label == "900" and abs(float(value.suggested) - 5) <= 2


def test_options_that_cannot_apply_say_why(dishes):
    assert "interval" in error_of("classify", dishes / "model", dishes / "0.png", "--min-confidence", "90%")
    for options, cause in (({"preset": "paper"}, "classes only"), ({"good": "ok"}, "no good class")):
        with pytest.raises(FeatcombError, match=cause):
            featcomb_app.train(dishes / "list.csv", task="number", target="count", **options)


@pytest.mark.parametrize("landmarks", [False, True])
def test_the_estimators_take_indicators_and_numbers(monkeypatch, landmarks):
    if landmarks:
        monkeypatch.setattr("featcomb_app.learning.solvers.landmarks.EXACT_LIMIT", 50)
        monkeypatch.setattr("featcomb_app.learning.solvers.landmarks.LANDMARKS", 30)
    images, marks = (
        [picture(seed) for seed in range(80)],
        np.array([marks_of(seed) for seed in range(80)], int),
    )
    classifier = ImageClassifier("fast").fit(images[:60], marks[:60])
    assert classifier.score(images[60:], marks[60:]) >= 0.9 and classifier.predict_proba(
        images[:2]
    ).shape == (2, 3)
    images, areas = [dots(seed % 31, seed) for seed in range(80)], np.arange(80) % 31 * 0.013 - 0.1
    assert ImageRegressor("fast").fit(images[:62], areas[:62]).score(images[62:], areas[62:]) > 0.9
