import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.common.by import By

from featcomb_app.analysis.results import Audit
from featcomb_app.inspection.heatmaps import Heatmap
from featcomb_app.labelling.tally import Tally
from featcomb_app.learning.targets.metrics import ClassRecall
from featcomb_app.reports import confusion, pages, thumbnails
from featcomb_app.reports.context import Context
from featcomb_app.reports.thumbnails import Thumbnails
from featcomb_app.tasks.prediction import Prediction, Region
from featcomb_app.tasks.registry import CLASSES
from tests.browser import find
from tests.pictures import save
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


def width_needed(page, width):
    screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    needed = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    return needed


@pytest.mark.parametrize("kind", PAGES)
def test_awkward_names_show_as_text_and_fit_a_phone(kind, show, tmp_path):
    page = show(PAGES[kind]([*records.AWKWARD, "long" * 50], records.write_images(tmp_path, 10)))
    text = text_of(page)
    assert [name for name in records.AWKWARD if name not in text] == []
    assert page.find_elements(By.ID, "injected") == []
    assert page.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert width_needed(page, 360) <= 360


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


def test_a_matrix_of_60_long_names_follows_its_worst_pairs_and_fits_a_sheet(show):
    evaluation = records.evaluation([f"{'a long class name ' * 4}{n}" for n in range(60)], [])
    evaluation.confusion[58][3] = 9
    page = show(pages.evaluation_page(evaluation))
    assert find(page, "main h2")[0].text == "The most confused pairs"
    assert [cell.text.split()[-1] for cell in find(page, "main tbody tr:first-child td")[:3]] == [
        "58",
        "3",
        "9",
    ]
    cells = "return [...document.querySelectorAll('.matrix td')].map(cell => Number(cell.textContent))"
    assert sum(page.execute_script(cells)) == sum(map(sum, evaluation.confusion))
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    width = width_needed(page, 680)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert width <= 680


def test_too_large_a_matrix_keeps_the_confused_classes():
    classes = [str(n) for n in range(200)]
    counts = [[5 * (row == column) for column in range(200)] for row in range(200)]
    counts[199][150] = 15
    blocks = confusion.blocks(classes, counts)
    assert sum(len(block.columns) for block in blocks) == confusion.MOST_CLASSES
    assert blocks[-1].rows[200][-2] == confusion.Confusion("199", "150", 15, 0.75)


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
    page = show(pages.training_page(summary))
    text = text_of(page)
    assert "Accuracy can't be estimated" in text
    assert "None" not in text and " 0.0%" not in text
    assert find(page, ".bar") == []


def test_the_features_marked_as_kept_are_those_kept(show):
    page = show(pages.training_page(replace(records.summary(["a", "b"]), selected=["sift", "gist"])))
    assert find(page, ".ring")[0].get_dom_attribute("cx") == "50.0%"
    assert [cell.text for cell in find(page, ".marked td:first-child")] == ["sift", "gist"]
    assert "tried 5 features and kept 2" in text_of(page)


def test_a_page_names_its_model_and_data_and_carries_warnings_without_absolute_paths(tmp_path):
    data, page = tmp_path / "my photos", tmp_path / "pages" / "page.html"
    warnings = (f"Skipped {data / 'x.png'}: not <an> image",)
    context = Context(model=tmp_path / "a.model", data=(data,), report=page, warnings=warnings)
    html = pages.labelling_page(records.digest(["a", "b"], [str(data / "y.png")]), ["a", "b"], context)
    assert tmp_path.name not in html
    for part in ("--from ../a.model", "<bdi>../my photos<", "Skipped ../my photos", "not &lt;an&gt; image"):
        assert part in html
    assert re.search(r"Written<dd>\d{4}-\d\d-\d\d", html)


def test_numbers_are_plotted_against_the_truth(show, tmp_path):
    page = show(pages.evaluation_page(records.number_evaluation(records.write_images(tmp_path, 5))))
    assert (len(find(page, ".colour0 circle")), len(find(page, ".colour1 circle"))) == (4, 1)
    assert len(find(page, ".reach")) == 5
    assert "Labelled 2000\nPredicted 2,004.2 (2,001.2 to 2,007.2)" in find(page, ".card")[0].text


def test_a_heatmap_and_its_box_lie_over_an_image_that_did_not_pass(tmp_path):
    path, cells = (
        str(save(np.full((400, 600), 128, np.uint8), tmp_path / "a.png")),
        np.zeros((4, 6), np.float32),
    )
    cells[1, 4] = 1
    heatmap, regions = (
        Heatmap(cells, (0, 0, 600, 400), (400, 600), (450, 150)),
        [Region((100, 200, 99, 99), 1)],
    )

    def redness_and_yellowness(label):
        answer = Prediction(path, label, 0.9, "ok", regions=regions, heatmap=heatmap)
        source = Thumbnails(None, [answer], "good")(path).source
        picture = Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))).resize((600, 400))
        red, green, blue = np.asarray(picture, int).transpose(2, 0, 1)
        return (red - green)[150, 450] > 80, (green - blue)[250, 85:110].max() > 80

    assert redness_and_yellowness("crack") == (True, True)
    assert redness_and_yellowness("good") == (True, False)


def test_pages_with_nothing_to_review(show):
    text = text_of(show(pages.audit_page(Audit(9, ["a", "b"], [], [], [], [], {}, None, {}, []))))
    assert "no doubtful label" in text
    assert "Leaks" not in text
    assert "Download" not in text
    assert "0 images" in text_of(show(pages.labelling_page(Tally(CLASSES), ["a", "b"])))


@pytest.mark.parametrize(("sizes", "drawn"), [([None], False), ([10], False), ([5, 10], True)])
def test_training_size_is_drawn_only_when_it_varies(sizes, drawn):
    html = pages.comparison_page(records.comparison(["iac", "average"], sizes))
    assert ("Accuracy against training size" in html) == drawn
    assert html.count("Adding features in each order") == len(sizes)
