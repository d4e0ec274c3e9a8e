"""A chain of datasets gives R's answers on a cluster too."""

import shutil

import pytest

from fitbook.reference.compare import compare
from helpers import DATA


@pytest.mark.slurm
def test_chains_on_slurm(project):
    shutil.copytree(DATA / "chains", project.folder, dirs_exist_ok=True)
    project.run("config.yaml", "--slurm", status=1)  # a chart and a plate are rejected
    assert {each.matches for each in compare(DATA / "chains/expected", project.results)} == {True}
