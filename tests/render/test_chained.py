"""What the reports of repeats and of control charts say, and where their points lead."""

import html
import re
from urllib.parse import unquote

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from chain_files import CURVE, curves, reading
from helpers import LINE, Project, line_data, pdf_pages, visible_text

NAMES = ["r 1#", "r<b>2", "r3"]


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    """The third repeat of `weak` is out of range, `once` was tested once, and a fourth file is broken."""
    project = Project(tmp_path_factory.mktemp("screen"))
    for seed, (name, weak) in enumerate(zip(NAMES, [2, 3, None])):
        once = {} if seed else {"once": 0.5}
        project.write(f"data/{name}.csv", curves(seed, active=0.1 * 1.5**seed, weak=weak, inert=None, **once))
    project.write("data/r4.csv", "")
    source = {"path": "data/*.csv", "by": "compound", "models": CURVE}
    project.configure(
        source, reading("means", "r*", "curve", "log10(ED50) ~ 1", by="compound"), formats=["html", "pdf", "xlsx"]
    )
    project.quickly()
    return project


def test_repeats_give_a_geometric_mean_and_a_fold_spread(screen):
    quantities = screen.table("quantities").query("group == 'active'")
    values = quantities.query("quantity == 'ED50'").estimate
    found = quantities.query("dataset == 'means'").set_index("quantity")
    limits = np.exp(stats.ttest_1samp(np.log(values), 0).confidence_interval())
    assert found.loc["geometric_mean", ["estimate", "conf_low", "conf_high"]].tolist() == approx(
        [stats.gmean(values), *limits]
    )
    assert found.estimate["fold_spread"] == approx(values.max() / values.min())


def test_every_source_is_accounted_for(screen):
    text = visible_text(screen.page("datasets/means/report.html"))
    assert "For weak it is from 2 of 3 repeats, without r3 (no dose effect)." in text
    assert "Whatever r4 would have added is missing" in text
    assert "No repeat gives a usable ED50: r 1#, r3 and r<b>2 (no dose effect)." in text
    assert "in 1 repeat, too few for a mean" in text
    assert set(screen.table("status").query("dataset == 'means'").status) == {"ok"}
    dropped = screen.table("dropped").query("dataset == 'means'").set_index("detail").reason
    assert dropped["r3 / weak: ED50: no dose effect"] == "source_flagged"
    assert dropped["r4: the dataset failed"] == "source_failed"
    ledger = screen.table("ledger").query("dataset == 'means'")
    assert (ledger.read.sum(), ledger.missing.sum()) == (11, 5)
    first_page = pdf_pages((screen.results / "datasets/means/report.pdf").read_bytes())[0]
    assert re.search(r"active 1 .*weak 2 ", first_page, re.DOTALL)


def test_the_headlines_are_the_means_or_the_reason_for_none(screen):
    headlines = screen.table("headlines").query("dataset == 'means'").set_index("group")
    means = screen.table("quantities").query("quantity == 'geometric_mean'").set_index("group")
    assert headlines.estimate.dropna().to_dict() == means.estimate.to_dict()
    assert "0 of 3 repeats" in headlines.remark["inert"]


def test_each_point_leads_to_its_group_in_its_source(screen):
    ranking = screen.page("datasets/means/report.html").split('class="points"')[1].split("</div>")[0]
    links = {html.unescape(title): address for address, title in re.findall(r'href="(.*?)" title="(.*?)"', ranking)}
    assert len(links) == 6
    for title, address in links.items():
        path, anchor = html.unescape(address).split("#")
        dataset, compound = title.split(" / ")
        assert unquote(path) == f"../{dataset}/report.html"
        assert re.search(rf'id="{anchor}">\s*<h2>compound: {compound}<', screen.page(f"datasets/{dataset}/report.html"))


def test_a_repeat_that_screening_removes_is_not_counted(project):
    for seed, slope in enumerate([2, 2.1, 1.9, 2.05, 1.95, 2, 9]):
        project.write(f"data/d{seed}.csv", line_data(slope=slope))
    mean = reading("all", "d*", "line", "x_estimate ~ 1", outliers={"action": "exclude"})
    project.configure({"path": "data/*.csv", "models": LINE}, mean, formats=["html"])
    project.quickly()
    text = project.page("datasets/all/report.html")
    assert "from 6 of 7 repeats" in text and "d6 (flagged as an outlier)" in text


def test_rules_cannot_be_met_without_a_mean(project):
    rule = {"require": ["n >= 2"]}
    project.batch(1).configure(
        {"path": "data/*.csv", "models": LINE}, reading("m", "d*", "line", "sigma ~ 1", **rule), formats=[]
    )
    assert "failed: m: m: There is no mean" in project.quickly()


def test_the_alarm_sounds_on_the_night_and_then_stops(project):
    chart = {"family": "control_chart", "formula": "x_estimate ~ day", "baseline": 3}
    runs = {"path": "data/*.csv", "name_parts": "{lot}_{day}", "models": LINE}
    project.configure(runs, reading("drift", "*", "line", chart, require=["latest_signals == 0"]), formats=["html"])
    mails = []
    for day, slope in enumerate([1, 2, 3, 2, 8, 2], 8):
        project.write(f"data/{'ba'[day % 2]}_{day}.csv", line_data(slope=slope))
        assert project.redone_by(lambda: mails.append(project.quickly())) == {f"{'ba'[day % 2]}_{day}", "drift"}
        assert ("out of control" in project.page("index.html")) == (slope == 8)
    assert [bool(mail) for mail in mails] == [False] * 4 + [True, False]
    assert "b_12, is 6.0 SD above the centre, and breaks 1_3s" in mails[4]
    project.write("data/a_14.csv", "")
    assert "a_14, has no usable value (the dataset failed)" in project.quickly()
    assert '<a href="datasets/drift/report.html">drift / m</a>' in project.page("index.html")


@pytest.mark.parametrize("time", ["night", "dataset"])
def test_the_charts_of_groups_warn_of_a_failed_night_only_until_the_next(project, time):
    """Compound b is not measured after night 3, which fails."""
    for night in (1, 2, 4):
        project.write(f"data/n{night}.csv", curves(night, a=0.5, **({"b": 0.5} if night < 3 else {})))
    project.write("data/n3.csv", "")
    source = {"path": "data/*.csv", "name_parts": "n{night}", "by": "compound", "models": CURVE}
    chart = {"family": "control_chart", "formula": f"ED50 ~ {time}", "center": 0.5, "sd": 0.2}
    project.configure(source, reading("charts", "n*", "curve", chart, by="compound"), formats=[])
    project.quickly()
    concerns = project.table("concerns").query("dataset == 'charts' and subject == 'sources'")
    assert dict(zip(concerns.group, concerns.severity)) == {"a": "note", "b": "warn"}
