import codecs
import csv
import sys
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from featcomb_app.datasets.reading import read_examples
from featcomb_app.datasets.spreadsheet import as_text
from featcomb_app.reports.pages import audit_page, labelling_page
from tests.reports import records
from tests.reports.records import AWKWARD


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return records.write_images(Path(), 8)


@pytest.fixture
def page(show, paths):
    return show(labelling_page(records.digest(AWKWARD, paths), AWKWARD))


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def click(card, selector, index=0):
    element = card.find_elements(By.CSS_SELECTOR, selector)[index]
    card.parent.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()


def cards_of(page):
    return page.find_elements(By.CSS_SELECTOR, "[data-row]")


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def trained_on(file):
    return {image.source.name: image.label for image in read_examples([file], purpose="train")}


def warns_on_leaving(page):
    return page.execute_script("return !dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_keyboard_corrections_are_what_training_reads(page, downloaded):
    press(page, Keys.RIGHT, Keys.ENTER, "2", Keys.RIGHT, "e", "żubr, dude", Keys.ENTER)
    press(page, "1", Keys.LEFT, "u", "e", "a slip", Keys.ESCAPE, "d")
    file = downloaded()
    assert file.read_bytes().startswith(codecs.BOM_UTF8)
    assert list(rows_of(file)[1].items()) == [
        ("path", str(Path.cwd() / "1.png")),
        ("label", "'=1+1"),
        ("confidence", "0.5625"),
        ("status", "unsure"),
        ("note", ""),
        ("predicted", '"a,b"'),
        ("reviewed", "yes"),
    ]
    assert trained_on(file) == {"0.png": "<script>", "1.png": "=1+1", "3.png": "żubr, dude"}


def test_mouse_corrections_in_an_audit(show, paths, downloaded):
    page = show(audit_page(records.audit(AWKWARD, paths)))
    cards = cards_of(page)
    click(cards[0], ".choice", 1)
    click(cards[2], ".choice")
    click(cards[3], ".choice")
    click(cards[3], ".undo")
    click(cards[5], ".choice", 1)
    click(cards[4], "input")
    press(page, "new")
    page.find_element(By.ID, "download").click()
    assert trained_on(downloaded()) == {
        "0.png": '"a,b"',
        "2.png": "=1+1",
        "4.png": "new",
        "5.png": AWKWARD[6],
    }
    same_image = page.find_elements(By.CSS_SELECTOR, "[data-row='0'] .verdict bdi")
    assert [verdict.text for verdict in same_image] == ["Changed"] * 3


def test_typed_names_are_guarded_as_in_a_label_file(page, downloaded):
    names = ["=A1", "+1", "-x", "@x", "'=A1", "' =A1", "\uff1dA1", "'plain"]
    press(page, Keys.RIGHT, *(f"e{name}{Keys.ENTER}" for name in names), "d")
    assert [row["label"] for row in rows_of(downloaded())] == [as_text(name) for name in names]


def test_only_unsaved_work_brings_a_warning(page, downloaded):
    assert not warns_on_leaving(page)
    assert not page.find_element(By.ID, "download").is_enabled()
    press(page, Keys.RIGHT, Keys.ENTER)
    assert warns_on_leaving(page)
    assert page.find_element(By.ID, "progress").text == "1 of 8 reviewed, not yet downloaded"
    press(page, "d")
    downloaded()
    assert not warns_on_leaving(page)
    press(page, "2")
    assert warns_on_leaving(page)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such file names.")
def test_awkward_file_names_survive_the_download(show, paths, downloaded):
    names = ["bad\udcff.png", '"a,b"\n<script>.png']
    for path, name in zip(paths, names, strict=False):
        Path(path).rename(name)
    page = show(labelling_page(records.digest(["a", "b"], names), ["a", "b"]))
    press(page, Keys.RIGHT, Keys.ENTER, Keys.ENTER, "d")
    assert trained_on(downloaded()) == dict(zip(names, "ab", strict=True))
