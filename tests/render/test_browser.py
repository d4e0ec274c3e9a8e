"""The pages in headless Chromium, which is looked for on PATH or in FITBOOK_CHROMIUM."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from chain_files import reading
from helpers import LINE, Project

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


def test_back_restores_the_search_and_the_order(page, results):
    page.goto((results / "index.html").as_uri())
    page.get_by_label("Search").fill("d1 rises")
    page.get_by_role("button", name="Dataset").dblclick()
    assert names(page) == ["d10", "d1"]
    page.get_by_role("link", name="d10").click()
    page.go_back()
    assert names(page) == ["d10", "d1"]
    assert page.get_by_label("Search").input_value() == "d1 rises"


@pytest.mark.parametrize(("kind", "start"), [("PNG", b"\x89PNG"), ("SVG", b"<svg")])
def test_a_figure_is_saved_from_a_page_that_was_mailed_on(page, results, tmp_path, kind, start):
    page.goto(Path(shutil.copy(results / "datasets/d0/report.html", tmp_path)).as_uri())
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download line-fit as {kind}").first.click()
    assert download.value.suggested_filename == f"line-fit.{kind.lower()}"
    assert start in download.value.path().read_bytes()[:100]


def test_the_main_figure_is_the_largest_thing_on_the_first_screen(page, results):
    page.goto((results / "datasets/d0/report.html").as_uri())
    figure, *others = (each.bounding_box() for each in page.locator("#summary img").all() + page.locator("p").all())
    assert figure["y"] + figure["height"] <= page.viewport_size["height"]
    in_view = [box for box in others if box and box["y"] < page.viewport_size["height"]]
    assert figure["width"] * figure["height"] > max(box["width"] * box["height"] for box in in_view)


def test_the_line_is_dragged_and_the_methods_are_copied(page, results):
    page.goto((results / "datasets/d0/report.html").as_uri())
    least = page.inner_text("output")
    page.drag_and_drop(".explorer svg", ".explorer svg", target_position={"x": 330, "y": 40})
    assert page.inner_text("output") != least
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the methods").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#methods p").first.text_content()


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    """500 compounds, of which the last is the most potent, but for one that breaks its rule. And an assay."""
    project, rng = Project(tmp_path_factory.mktemp("screen")), np.random.default_rng(0)
    dose = np.repeat(np.geomspace(0.001, 1000, 8), 2)
    potencies = {f"C{k}": value for k, value in enumerate(np.geomspace(10, 0.3, 499), 1)}
    potencies |= {"C499": 0.1, "noisy": 0.01}
    frames = []
    for name, potency in potencies.items():
        noise = rng.normal(0, 9 if name == "noisy" else 0.5, dose.size)
        frames.append(pd.DataFrame({"compound": name, "dose": dose, "y": 100 / (1 + dose / potency) + noise}))
    project.write("data/screen.csv", pd.concat(frames))
    standards = "".join(f",{x},{2 * x + error}\n" for x in (1, 2, 4, 8, 16) for error in (-0.01, 0.01))
    project.write("data/assay.csv", f"sample,conc,od\n{standards}serum of the first patient,,10\n")
    curve = {"family": "LL.4", "formula": "y ~ dose", "effect": "IC", "require": ["r_squared > 0.995"]}
    project.configure(
        {"path": "data/screen.csv", "by": "compound", "labels": {"dose": "Dose (µM)"}, "models": {"curve": curve}},
        {"path": "data/assay.csv", "models": {"curve": {"formula": "od ~ conc", "unknowns": True}}},
        formats=["html"],
    )
    project.run(status=1)
    return project.results


def test_a_screen_ranks_and_names_every_compound(page, screen):
    page.goto((screen / "datasets/screen/report.html").as_uri())
    table = page.locator("table.list", has_text="IC50 (µM)")
    ranking = table.locator("tbody td:first-child").all_inner_texts
    assert (len(ranking()), ranking()[0], ranking()[-1]) == (500, "C499", "noisy")
    table.get_by_role("button", name="Sort by compound").click()
    assert ranking()[:3] == ["C1", "C2", "C3"]
    table.get_by_role("button", name="Sort by IC50").click()
    assert "C499" in ranking()[:2]


def test_a_plot_leads_to_its_details_and_on_to_neighbours_and_the_index(page, screen):
    page.goto((screen / "datasets/screen/report.html").as_uri())
    assert page.locator("#gallery img").count() == 500
    page.locator("#gallery a").first.click()
    assert page.locator(":target").locator("h2").inner_text() == "compound: C499"
    assert "Model curve" not in page.inner_text("nav")
    here = page.url.split("#")[0]
    page.locator("a[rel=prev]").first.click()
    page.locator("a[rel=next]").first.click()
    assert page.url == here
    page.get_by_role("link", name="All datasets").click()
    for wanted, dataset in [("c377", "screen"), ("first patient", "assay")]:
        page.get_by_label("Search").fill(wanted)
        assert names(page) == [dataset]


def test_on_a_phone_a_sample_and_its_result_are_in_view_together(page, screen):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto((screen / "datasets/assay/report.html").as_uri())
    row = page.locator("tr", has_text="serum of the first patient")
    row.scroll_into_view_if_needed()
    for cell in (row.locator("[data-label=Sample]"), row.locator("[data-label=conc]")):
        expect(cell).to_be_in_viewport(ratio=0.99)
    assert float(row.locator("[data-label=conc]").inner_text()) == 5


def test_a_click_on_a_point_of_a_chart_opens_its_report(page, project):
    chart = {"family": "control_chart", "formula": "sigma ~ dataset", "center": 1, "sd": 0.2}
    project.batch(3).configure(
        {"path": "data/*.csv", "models": LINE}, reading("all", "d*", "line", chart), formats=["html"]
    )
    project.quickly()
    page.goto((project.results / "datasets/all/report.html").as_uri())
    figure = page.locator(".points img").bounding_box()
    link = page.locator(".points a").nth(2).bounding_box()
    assert figure["x"] + 0.75 * figure["width"] < link["x"] < figure["x"] + figure["width"]
    page.mouse.click(link["x"] + link["width"] / 2, link["y"] + link["height"] / 2)
    page.wait_for_url("**/datasets/d2/report.html")
