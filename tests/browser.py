"""A real browser, for the tests of pages."""

import os
import shutil
from itertools import count

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from tests.running import until

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    binary = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
    driver = shutil.which("chromedriver")
    if not (binary and driver):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("The browser tests need chromium and chromedriver on PATH.")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in (*BROWSER_FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Naming the driver keeps Selenium from downloading one.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. A script error or a refused resource fails the test."""
    numbers = count()

    def open_page(html):
        file = tmp_path / f"page{next(numbers)}.html"
        file.write_text(html, encoding="utf-8")
        browser.get(file.as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []


@pytest.fixture
def downloaded(browser, tmp_path):
    """Waits for the page's download, and gives its path."""
    file = tmp_path / "Downloads" / "corrections.csv"
    file.parent.mkdir()
    behaviour = {"behavior": "allow", "downloadPath": str(file.parent)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def wait():
        until(lambda: file.exists() and file.stat().st_size)
        return file.replace(tmp_path / "corrections.csv")

    return wait


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def find(within, selector):
    return within.find_elements(By.CSS_SELECTOR, selector)


def click(within, selector, index=0):
    element = find(within, selector)[index]
    element.parent.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()
