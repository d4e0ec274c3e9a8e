"""The pages in headless Chromium, which is looked for on PATH or in FITBOOK_CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from helpers import Project

CHROMIUM = os.environ.get("FITBOOK_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site")).batch(11, formats=["html"], defaults={"explain": True})
    project.write("data/z #broken?.csv", "x,y\n1,oops\n")
    project.run(status=1)
    return project.results


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    page, complaints = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or complaints.append(request.url))
    yield page
    assert not complaints


def names(page):
    return page.locator("#datasets tbody td:nth-child(2)").all_inner_texts()


def test_sort_search_and_open(page, results):
    page.goto((results / "index.html").as_uri())
    assert names(page)[0] == "z #broken?"
    page.get_by_role("button", name="Dataset").press("Enter")
    assert names(page) == [*(f"d{n}" for n in range(11)), "z #broken?"]
    page.get_by_role("button", name="Dataset").click()
    assert names(page)[1] == "d10"
    page.get_by_label("Search").fill("OOPS")
    assert names(page) == ["z #broken?"]
    page.get_by_role("link", name="z #broken?").click()
    assert "oops" in page.inner_text("main")


def test_moving_the_line_raises_the_sum_of_squares(page, results):
    page.goto((results / "datasets/d0/report.html").as_uri())

    def total():
        return float(page.inner_text("output").split(": ")[1].split(". ")[0].replace(",", ""))

    least = total()
    page.get_by_label("Slope").press("End")
    assert total() > least
    page.get_by_role("button", name="Back to the fit").click()
    assert total() == least


@pytest.mark.parametrize("name", ["index.html", "datasets/d0/report.html"])
def test_on_a_phone_without_javascript(browser, results, name):
    page = browser.new_page(viewport={"width": 360, "height": 700}, java_script_enabled=False)
    page.goto((results / name).as_uri())
    assert "rises by" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
