"""An installed fitbook needs no checkout."""

import re
import subprocess
import sys
import sysconfig
import tomllib
import venv

import yaml

from fitbook.families import FAMILIES
from fitbook.reference.cases import bundled_cases
from helpers import ROOT, pdf_pages


def test_the_wheel_works_outside_the_checkout(project, tmp_path_factory):
    home = tmp_path_factory.mktemp("install")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    venv.create(home / "env", symlinks=True)
    (packages,) = (home / "env").glob("lib/*/site-packages")
    # The libraries are borrowed from this environment. Its .pth files, which point at the checkout, are not read.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "env/bin/python"
    project.command(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--ignore-installed",
        *home.glob("*.whl"),
        program=str(python),
    )
    assert str(packages) in project.command(
        "-c", "from fitbook.resources import TEMPLATES; print(TEMPLATES)", program=str(python)
    )
    for command in ("init", "run"):
        project.command(command, program=str(home / "env/bin/fitbook"))
    assert (project.results / "datasets/example/report.pdf").stat().st_size > 10_000
    before = project.contents()
    output = project.command("validate", program=str(home / "env/bin/fitbook"))
    assert f"of {len(bundled_cases())} cases match, and they cover all {len(FAMILIES)} families" in output
    assert "Passed. All" in pdf_pages((project.folder / "validation/validation.pdf").read_bytes())[0]
    assert project.contents() == before


def test_the_conda_environment_has_every_dependency():
    def plain(requirements):
        return {re.sub(r"\s|-base", "", requirement) for requirement in requirements}

    *from_conda, from_pip = yaml.safe_load((ROOT / "workflow/envs/fitbook.yaml").read_text())["dependencies"]
    assert plain(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]) <= plain(
        from_conda + from_pip["pip"]
    )
