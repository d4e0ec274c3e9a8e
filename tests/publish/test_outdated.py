"""A report that no longer holds says so."""

import pytest

from helpers import files_in, line_data, pdf_pages


def is_marked_once(pdf):
    return all(page.count("Outdated.") == 1 for page in pdf_pages(pdf))


def test_the_last_good_report_is_kept_and_marked(project):
    project.batch(2).run()
    good = project.contents()
    for cell in ("oops", "again"):
        project.write("data/d0.csv", f"x,y\n1,{cell}\n")
        project.run(status=1)
        page = project.page("datasets/d0/report.html")
        assert page.count("Outdated.") == 1 and cell in page
        assert "rises by" in page and 'href="outdated/report.pdf"' in page
        kept = files_in(project.results / "datasets/d0/outdated")
        assert is_marked_once(kept["report.pdf"])
        for before, after in zip(pdf_pages(good["datasets/d0/report.pdf"]), pdf_pages(kept["report.pdf"]), strict=True):
            assert before in after
        assert kept["tables/coefficients.csv"] == good["datasets/d0/tables/coefficients.csv"]
        assert set(project.table("coefficients").dataset) == {"d1"}
        assert project.page("index.html").count("rises by") == 1
    project.batch(2).run()
    assert project.contents() == good


def test_a_failure_that_cannot_be_published_still_marks_the_page(project):
    project.batch(1, formats=["html"]).quickly()
    project.write("results/datasets/d0/report.pdf", "mine")
    project.batch(1).write("data/d0.csv", line_data(slope=5))
    for _ in range(2):
        assert "did not write report.pdf" in project.quickly()
        assert project.page("datasets/d0/report.html").count('id="outdated"') == 1
        assert project.page("datasets/d0/report.pdf") == "mine" and project.table("models").empty
    (project.results / "datasets/d0/report.pdf").unlink()
    assert project.quickly() == ""
    assert "Outdated" not in project.page("datasets/d0/report.html")


@pytest.mark.parametrize("locked", ["tables", "."])
def test_a_read_only_folder_costs_its_dataset_for_one_run(project, locked):
    project.batch(2).quickly()
    for name in ("d0", "d1"):
        project.write(f"data/{name}.csv", line_data(slope=5))
    folder = project.results / "datasets/d0"
    (folder / locked).chmod(0o555)
    assert "cannot write" in project.as_a_user(status=1)
    assert project.slopes().round().to_dict() == {"d1": 5}
    assert "Outdated" in project.page("datasets/d0/report.html") and is_marked_once(
        (folder / "report.pdf").read_bytes()
    )
    (folder / locked).chmod(0o755)
    project.as_a_user()
    assert project.slopes().round().to_dict() == {"d0": 5, "d1": 5}
    assert "Outdated" not in project.page("datasets/d0/report.html")


def test_a_template_that_breaks_while_rendering_marks_the_old_report(project):
    project.batch(1, formats=["html"]).quickly()
    project.write("mine/report.html.j2", "{{ nothing.here }}")
    assert "'nothing' is undefined" in project.batch(1, formats=["html"], templates="mine").run(status=1)
    assert "Outdated" in project.page("datasets/d0/report.html")
