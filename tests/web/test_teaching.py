import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys

import featcomb_app
from tests.browser import click, find, press
from tests.command import error_of, rows_of
from tests.pictures import TEXTURES, save, texture
from tests.running import client_of, until

NAMES = {"blobs": "<b id='injected'>", "checks": "a very long name " * 5 + "猫", "stripes": "stripes"}


@pytest.fixture
def folder(tmp_path):
    for kind in TEXTURES:
        for seed in range(10):
            save(texture(kind, seed), tmp_path / "images" / f"{kind}-{seed}.png")
    return tmp_path / "images"


def kind_of(path):
    return Path(path).name.split("-")[0]


def saved(folder):
    return (
        {row["path"]: row["label"] for row in rows_of(folder / "taught.csv")}
        if (folder / "taught.csv").exists()
        else {}
    )


def state_of(client):
    return client.post("/state", json={"ids": []}).json()["state"]


def opened(browser, client):
    until(lambda: not state_of(client)["is_learning"])
    browser.get(str(client.address))
    until(lambda: find(browser, ".card"))
    return browser


def focused(page):
    """The image whose turn it is."""
    return until(
        lambda: page.execute_script(
            "return document.activeElement.closest('.card:not(.accepted)')?.ariaLabel"
        )
    )


def closed(page):
    log = page.get_log("browser")
    page.get("about:blank")
    return log


@pytest.mark.slow
def test_a_folder_is_labelled_by_keyboard_and_survives_a_kill_and_a_move(folder, browser):
    with client_of("teach", folder) as client:
        page = opened(browser, client)
        press(page, Keys.ESCAPE)
        for count in range(12):
            press(page, "e", NAMES[kind_of(focused(page))], Keys.ENTER)
            until(lambda count=count: len(saved(folder)) > count)
        until(lambda: not find(page, ".accepted") and find(page, ".guess"))
        accepted = focused(page)
        press(page, Keys.ENTER, "2", "u", "a", "spare", Keys.ENTER)
        until(lambda: len(find(page, "#names li")) == 4)
        assert len(saved(folder)) == 13 and accepted in saved(folder)

        boxed = focused(page)
        press(page, " ")
        until(lambda: find(page, ".whole"))
        press(page, "b", Keys.RIGHT, Keys.ENTER, Keys.ESCAPE, Keys.ENTER)
        until(lambda: saved(folder).get(boxed))
        assert rows_of(folder / "taught.csv")[-1]["mask"] == "20,19,10,10"

        press(page, "]")
        tiles = [tile.get_attribute("title") for tile in until(lambda: find(page, ".tiles .card"))]
        press(page, " ", Keys.ENTER)
        until(lambda: tiles[-1] in saved(folder))
        assert tiles[0] not in saved(folder)

        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        assert page.execute_script("return document.documentElement.scrollWidth") <= 360
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert (find(page, "#injected"), closed(page)) == ([], [])
        assert "Another run" in error_of("teach", folder)

    labels, folder = saved(folder), folder.rename(folder.with_name("moved"))
    assert all(label == NAMES[kind_of(path)] for path, label in labels.items())
    (folder / "taught-all.csv").write_text("someone's own work")
    with client_of("teach", folder) as client:
        assert (state_of(client)["counts"]["labelled"], state_of(client)["names"][-1]["name"]) == (
            len(labels),
            "spare",
        )
        for what in ("labels", "model"):
            client.post(f"/save/{what}")
            assert until(lambda: state_of(client)["saving"]["outcome"]).startswith("Saved")
    everything = rows_of(folder / "taught-2-all.csv")
    assert [row["label"] for row in everything] == [NAMES[kind] for kind in TEXTURES for _ in range(10)]
    assert {row["path"] for row in everything if row["reviewed"]} == set(labels)
    assert featcomb_app.load(folder / "taught.model").predict(texture("stripes", 99)) == "stripes"


def test_a_models_guesses_are_corrected_by_mouse(folder, browser, model_path):
    with client_of("teach", folder, "--model", model_path) as client:
        page = opened(browser, client)
        assert saved(folder) == {}
        first, second, third = find(page, ".card")[:3]
        paths = [card.get_attribute("aria-label") for card in (first, second, third)]
        click(first, ".guess")
        click(second, ".leave")
        click(third, "input")
        click(third, "[role=option]", -1)
        click(third, ".picture")
        image = until(lambda: find(page, ".whole"))[0]
        ActionChains(page).click_and_hold(image).move_by_offset(100, 200).release().perform()
        until(lambda: "has a box" in third.get_attribute("textContent"))
        click(page, ".tools button", 3)
        click(page, "#names .edit", TEXTURES.index(kind_of(paths[0])))
        click(page, "#naming-other option", -1)
        click(page, "#naming-done")
        until(lambda: len(find(page, "#names li")) == 3)
        rows = {row["path"]: row for row in rows_of(folder / "taught.csv")}
        assert [(rows[path]["label"], rows[path]["reviewed"]) for path in paths] == [
            ("class 4", ""),
            ("", "leave out"),
            ("class 4", ""),
        ]
        x, y, width, height = map(int, rows[paths[2]]["mask"].split(","))
        assert (x, y) == (24, 24) and abs(height - 2 * width) <= 1 < width
        click(page, "#undo")
        until(lambda: saved(folder)[paths[0]] == kind_of(paths[0]))
        assert closed(page) == []

        whole = np.array(Image.open(io.BytesIO(client.get("/image/0?full=1").content)))
        assert any(np.array_equal(whole, Image.open(path)) for path in folder.glob("*.png"))
        assert client.get("/image/0", headers={"Authorization": ""}).status_code == 401
        assert client.post("/history/undo", headers={"Origin": "https://other.example"}).status_code == 403
        assert [client.get(f"/image/{what}").status_code for what in (30, -1, "..%2Ftaught.csv")] == [404] * 3
        assert client.post("/boxes", json={"id": 0, "boxes": [[40, 40, 9, 9]]}).status_code == 422
