from tests.browser import browser, downloaded, show  # noqa: F401
