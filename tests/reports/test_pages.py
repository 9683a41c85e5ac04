import re
from dataclasses import replace

import pytest
from selenium.webdriver.common.by import By

from featcomb_app.analysis.results import Audit
from featcomb_app.labelling.digest import LabellingDigest
from featcomb_app.model.summary import ClassRecall
from featcomb_app.reports import confusion, pages, thumbnails
from tests.reports import records

PAGES = {
    "training": lambda classes, paths: pages.training_page(records.summary(classes)),
    "evaluation": lambda classes, paths: pages.evaluation_page(records.evaluation(classes, paths)),
    "audit": lambda classes, paths: pages.audit_page(records.audit(classes, paths)),
    "comparison": lambda classes, paths: pages.comparison_page(records.comparison(classes, [5, 10, 30])),
    "labelling": lambda classes, paths: pages.labelling_page(records.digest(classes, paths), classes),
}


def text_of(page):
    return page.find_element(By.TAG_NAME, "body").text


@pytest.mark.parametrize("kind", PAGES)
def test_awkward_names_show_as_text_and_fit_a_phone(kind, show, tmp_path):
    page = show(PAGES[kind]([*records.AWKWARD, "long" * 50], records.write_images(tmp_path, 10)))
    text = text_of(page)
    assert [name for name in records.AWKWARD if name not in text] == []
    assert page.find_elements(By.ID, "injected") == []
    assert page.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 360


def test_the_policy_stops_a_script_that_is_not_ours(show):
    html = pages.training_page(records.summary(["a", "b"]))
    page = show(html.replace("</body>", "<script>document.title = 'ran'</script></body>"))
    assert page.title != "ran"
    assert "Content Security Policy" in page.get_log("browser")[0]["message"]


@pytest.mark.parametrize("kind", ["evaluation", "audit", "labelling"])
def test_a_page_on_100_000_images_in_1000_classes_is_small_and_says_what_it_left_out(kind, monkeypatch):
    monkeypatch.setattr(thumbnails, "thumbnail_jpeg", lambda path, side, view: bytes(side * side * 2))
    classes = [f"{'a long class name ' * 4}{n}" for n in range(1000)]
    html = PAGES[kind](classes, [f"{'folder/' * 25}{n}.jpg" for n in range(100_000)])
    assert len(html.encode()) < 20e6
    assert re.search(r"Showing \d+ of (100|90),000 \w+( labels)?; [\d,]+ left out", html)
    assert "Picture left out to keep the page small" in html


def test_a_missing_image_is_explained(tmp_path):
    assert "No picture: " in PAGES["evaluation"](["a", "b"], [str(tmp_path / "gone.png")])


@pytest.mark.parametrize("count", [3, 102])
def test_the_whole_confusion_matrix_is_shown(count, show):
    evaluation = records.evaluation([f"class {n}" for n in range(count)], [])
    page = show(pages.evaluation_page(evaluation))
    assert page.execute_script("return document.querySelector('.matrix').rows.length") == count + 1
    cell = page.find_element(By.CSS_SELECTOR, ".matrix .right")
    assert cell.get_attribute("title") == "class 0 → class 0: 20"
    assert cell.size["width"] >= 10


def test_too_large_a_matrix_keeps_the_confused_classes():
    classes = [str(n) for n in range(200)]
    counts = [[5 * (row == column) for column in range(200)] for row in range(200)]
    counts[199][150] = 15
    rows = confusion.matrix(classes, counts)
    assert len(rows) == confusion.MOST_CLASSES
    assert rows[-1][-2] == confusion.Confusion("199", "150", 15, 0.75)
    assert confusion.commonest(classes, counts) == [rows[-1][-2]]


def test_training_with_nothing_held_out(show):
    summary = records.summary(["a", "b"])
    summary = replace(
        summary,
        features=[replace(feature, accuracy=None) for feature in summary.features],
        curves={"dominant-set": []},
        estimated_accuracy=None,
        accuracy_interval=None,
        per_class=[ClassRecall(name, 1, None, {}) for name in summary.classes],
        thresholds=[],
    )
    text = text_of(show(pages.training_page(summary)))
    assert "accuracy is unknown" in text
    assert "None" not in text


def test_the_ring_is_on_the_peak(show):
    page = show(pages.training_page(records.summary(["a", "b"])))
    assert page.find_element(By.CSS_SELECTOR, ".ring").get_dom_attribute("cx") == "50.0%"
    assert [chip.text for chip in page.find_elements(By.CSS_SELECTOR, ".kept")] == [
        "1 sift",
        "2 hog360",
        "3 gist",
    ]


def test_pages_with_nothing_to_review(show):
    text = text_of(show(pages.audit_page(Audit(9, ["a", "b"], [], [], [], [], {}, None, {}, []))))
    assert "No label looks wrong" in text
    assert "Leaks" not in text
    assert "Download" not in text
    assert "0 images" in text_of(show(pages.labelling_page(LabellingDigest(), ["a", "b"])))


@pytest.mark.parametrize(("sizes", "drawn"), [([None], False), ([10], False), ([5, 10], True)])
def test_training_size_is_drawn_only_when_it_varies(sizes, drawn):
    html = pages.comparison_page(records.comparison(["iac", "average"], sizes))
    assert ("Accuracy against training size" in html) == drawn
    assert html.count("Adding features in each order") == len(sizes)
