"""A known failure is silent for as long as its input stays the same, and no longer."""

from chain_files import reading
from fitbook.pipeline.outcome import RunOutcome
from fitbook.publish.output import Output
from helpers import LINE, line_data

STRICT = {"path": "data/*.csv", "models": LINE, "require": ["x > 1"]}


def night(project, *datasets, **reasons):
    """The exit status, and what cron would mail."""
    known = [{"dataset": name, "reason": reason} for name, reason in reasons.items()]
    project.configure(*datasets, formats=["html"], acknowledged=known)
    mail = project.quickly()
    return RunOutcome(Output(project.results)).exit_status, mail


def test_it_holds_lapses_and_is_renewed(project):
    project.batch(1).write("data/old.csv", line_data(slope=0))
    assert night(project, STRICT)[0] == 1
    assert project.redone_by(lambda: night(project, STRICT, old="<b>spilt</b>")) == set()
    project.write("data/d1.csv", line_data(1))
    assert night(project, STRICT | {"explain": True}, old="<b>spilt</b>") == (0, "")
    assert project.table("status").set_index("dataset").status["old"] == "rejected"
    assert "Acknowledged: &lt;b&gt;spilt" in project.page("index.html")
    project.write("data/old.csv", line_data(1, slope=0))
    for _ in range(2):
        status, mail = night(project, STRICT, old="<b>spilt</b>")
        assert status == 1 and "has changed since it was acknowledged" in mail
    assert night(project, STRICT, old="spilt again") == (0, "")
    project.write("data/new.csv", "")
    status, mail = night(project, STRICT, old="spilt again")
    assert status == 1 and "new.csv" in mail and "old" not in mail


def test_a_new_source_ends_that_of_its_reader(project):
    datasets = STRICT, reading("all", "d*", "line", "x_estimate ~ 1", require=["intercept > 5"])
    assert night(project.batch(2), *datasets, all="under review") == (0, "")
    project.write("data/d2.csv", line_data(2))
    assert night(project, *datasets, all="under review")[0] == 1
