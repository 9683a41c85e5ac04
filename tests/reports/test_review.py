import base64
import codecs
import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import Keys

from featcomb_app.datasets.examples import Decision, Reading
from featcomb_app.datasets.reading import read_dataset
from featcomb_app.datasets.spreadsheet import as_text
from featcomb_app.images.view import View
from featcomb_app.labelling.tally import Tally
from featcomb_app.reports.context import Context
from featcomb_app.reports.pages import audit_page, labelling_page
from featcomb_app.reports.thumbnails import Thumbnails
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.prediction import Prediction, Region
from featcomb_app.tasks.registry import TASKS
from tests.browser import click, find, press
from tests.command import rows_of
from tests.pictures import save
from tests.reports import records
from tests.reports.records import AWKWARD


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return records.write_images(tmp_path, 8)


@pytest.fixture
def page(show, paths):
    return show(labelling_page(records.digest(AWKWARD, paths), AWKWARD))


def trained_on(file, task="classes"):
    examples = read_dataset([file], Reading(task=TASKS[task]), purpose="train").examples
    return {image.source.name: label_text(image.label) for image in examples}


def test_keyboard_corrections_are_what_training_reads(page, downloaded, tmp_path):
    assert str(tmp_path) not in page.page_source
    press(page, Keys.RIGHT, Keys.ENTER, "2", Keys.RIGHT, "e", "żubr", Keys.ENTER)
    press(page, "1", "u", "e", "a slip", Keys.ESCAPE, Keys.RIGHT, "x")
    press(page, *[Keys.LEFT] * 5, Keys.ENTER, "d")  # Enter on a corrected image.
    file = downloaded()
    assert file.read_bytes().startswith(codecs.BOM_UTF8)
    assert list(rows_of(file)[1].items()) == [
        ("path", "1.png"),
        ("label", "'=1+1"),
        ("confidence", "0.5625"),
        ("status", "unsure"),
        ("note", ""),
        ("predicted", '"a,b"'),
        ("reviewed", "yes"),
    ]
    assert (rows_of(file)[-1]["path"], rows_of(file)[-1]["reviewed"]) == ("5.png", "leave out")
    assert trained_on(file) == {"0.png": "<script>", "1.png": "=1+1", "3.png": "żubr"}


def test_mouse_corrections_in_an_audit_settle_copies(show, paths, downloaded):
    page = show(audit_page(records.audit(AWKWARD, paths)))
    cards = find(page, "[data-row]")
    click(cards[1], ".choice")
    click(cards[2], ".choice")
    click(cards[3], ".choice")
    click(cards[3], ".undo")
    click(cards[7], "input")
    click(cards[7], "[role=option]", 4)
    click(cards[6], "input")
    press(page, "half-typ")
    click(page, "#download")
    assert trained_on(downloaded()) == {"0.png": '"a,b"', "1.png": '"a,b"', "2.png": "=1+1", "7.png": "猫"}
    assert [verdict.text for verdict in find(page, "[data-row='0'] .verdict bdi")] == ["Changed"] * 3


def test_typed_names_are_guarded_as_in_a_label_file(page, downloaded):
    names = ["=A1", "+1", "-x", "@x", "'=A1", "' =A1", "\uff1dA1", "'plain"]
    press(page, Keys.RIGHT, *(f"e{name}{Keys.ENTER}" for name in names), "d")
    assert [row["label"] for row in rows_of(downloaded())] == [as_text(name) for name in names]


def test_decisions_outlast_a_reload_and_rounds_add_up(show, paths, downloaded):
    def round_of(some, names=("a", "b"), **context):
        return show(labelling_page(records.digest(names, some), list(names), Context(**context)))

    page = round_of(paths[:4])
    press(page, Keys.RIGHT, "2", "1", "1")
    page.refresh()
    assert find(page, "#progress")[0].text == "3 of 4 reviewed, not yet downloaded"
    assert find(round_of(paths[:4], ("up", "down")), "#progress")[0].text == "0 of 4 reviewed"

    # The model was given another label for one image, and another file has been replaced.
    save(np.zeros((9, 9), np.uint8), Path(paths[2]))
    page = round_of(paths[2:], decisions=(Decision("1.png", "a"), Decision("7.png", "b")))
    press(page, Keys.RIGHT, Keys.RIGHT, "2", "d")
    assert trained_on(downloaded()) == {"0.png": "b", "1.png": "a", "3.png": "a", "7.png": "b"}


@pytest.mark.parametrize(
    ("task", "answer", "keys", "labels"),
    [
        (
            "tags",
            {"label": "rust", "top": {"rust": 0.7, "mould": 0.2}},
            ["1", Keys.ENTER, "2", Keys.ENTER, f"etorn{Keys.ENTER}"],
            ["mould|rust", "", "rust|torn"],
        ),
        (
            "number",
            {"label": 4, "confidence": None, "low": 2, "high": 6},
            [Keys.ENTER, f"-2,5{Keys.ENTER}", f"1,500{Keys.ENTER}{Keys.ESCAPE}", f"12{Keys.ENTER}"],
            ["4", "-2.5", "12"],
        ),
    ],
)
def test_tags_and_numbers(task, answer, keys, labels, show, paths, downloaded):
    digest = Tally(TASKS[task])
    for path in paths[:3]:
        digest.add(replace(Prediction(path, "", 0.7, "ok"), **answer))
    page = show(labelling_page(digest, list(answer.get("top", [])), Context(task=TASKS[task])))
    press(page, Keys.RIGHT, *keys, "d")
    assert list(trained_on(downloaded(), task).values()) == labels


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such file names.")
def test_awkward_file_names_survive_the_download(show, paths, downloaded):
    names = ["bad\udcff.png", '"a,b"\n<script>.png']
    for path, name in zip(paths, names, strict=False):
        Path(path).rename(name)
    page = show(labelling_page(records.digest(["a", "b"], names), ["a", "b"]))
    press(page, Keys.RIGHT, Keys.ENTER, Keys.ENTER, "d")
    assert trained_on(downloaded()) == dict(zip(names, "ab", strict=True))


def test_a_thumbnail_shows_the_crop_with_its_map_and_box(tmp_path):
    heat = np.zeros((400, 400), np.uint8)
    heat[200:256, 100:156] = 255
    path = str(save(np.full((400, 400), 1000, np.uint16), tmp_path / "deep.png"))
    view = View(64, crop=(100, 200, 224, 112), intensity_range=(0, 2000))
    saved, regions = str(save(heat, tmp_path / "heat.png")), [Region((250, 250, 40, 40), 1)]
    prediction = Prediction(path, "bad", 0.9, "ok", regions=regions, map=saved)
    source = Thumbnails(view, [prediction], None)(path).source
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1])))).astype(int)
    assert pixels.shape == (112, 224, 3)
    assert abs(pixels[90, 100] - 128).max() < 4
    assert pixels[20, 20, 0] > 190 and pixels[20, 20, 2] < 70
    assert pixels[70, 148, 0] > 190 > pixels[70, 170, 0]
