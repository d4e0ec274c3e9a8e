"""An output folder through random sequences of runs, edits, copies, removals and second configs."""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from fitbook.errors import ConfigError
from helpers import LINE, Project, files_in, line_data

NAMES = st.sampled_from(["a", "b"])
CONFIGS = st.sampled_from(["one", "two"])
RESULT = "tables/coefficients.csv"


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project = Project(Path(tempfile.mkdtemp()))
        self.datasets = self.project.results / "datasets"
        self.serial = 0
        self.slopes = {}  # of each data file that is present and sound
        self.edits = {}  # what the user last wrote over a file of fitbook's
        self.users_files = {}  # these must stay where they are
        self.survivors = set()  # contents that must exist somewhere
        self.last_results = {}  # by command or config, and data file

    def teardown(self):
        shutil.rmtree(self.project.folder)

    @initialize()
    def start(self):
        for config in ("one", "two"):
            self.project.write(
                f"{config}.yaml", json.dumps({"formats": [], "datasets": [{"path": f"{config}/*.csv", "models": LINE}]})
            )
            for name in ("a", "b", "always"):
                self.write_data(config, name)
        self.run("one", False)

    @rule(config=CONFIGS, name=NAMES)
    def write_data(self, config, name):
        self.serial += 1
        self.slopes[config, name] = self.serial
        self.project.write(f"{config}/{name}.csv", line_data(self.serial, slope=self.serial))

    @rule(config=CONFIGS, name=NAMES, remove=st.booleans())
    def spoil_data(self, config, name, remove):
        self.slopes.pop((config, name), None)
        path = self.project.write(f"{config}/{name}.csv", "x,y\n1,oops\n")
        if remove:
            path.unlink()

    def after_a_run(self, source, files):
        self.survivors |= set(self.edits.values())
        self.edits.clear()
        expected = {name: self.slopes[config, name] for config, name in files if (config, name) in self.slopes}
        assert self.project.slopes().round().to_dict() == expected
        for config, name in files:
            if name in expected:
                self.last_results[source, config, name] = (self.datasets / name / RESULT).read_bytes()

    @rule(config=CONFIGS, hand_over=st.booleans())
    def run(self, config, hand_over):
        if hand_over:
            (self.project.results / ".fitbook/owner").unlink(missing_ok=True)
        before = files_in(self.project.results)
        try:
            self.project.quickly(f"{config}.yaml")
        except ConfigError as error:
            assert "another config" in str(error) and files_in(self.project.results) == before
        else:
            self.after_a_run("run", [(config, name) for name in ("a", "b", "always")])

    @rule(config=CONFIGS, name=NAMES)
    def fit(self, config, name):
        if (config, name) in self.slopes:
            self.project.quickly(fit=f"{config}/{name}.csv")
            self.after_a_run("fit", [(config, name)])

    @rule(
        name=NAMES,
        file=st.sampled_from(["tables/anova.csv", "manifest.json", "../../tables/means.csv", "../../run.json"]),
    )
    def edit(self, name, file):
        path = (self.datasets / name / file).resolve()
        if path.exists():
            self.serial += 1
            self.survivors.discard(path.read_bytes())  # the user may overwrite their own edit
            self.edits[path] = f"edit {self.serial}".encode()
            path.write_bytes(self.edits[path])

    @rule(name=NAMES, folder=st.sampled_from([".", "tables", "notes"]))
    def add_a_file(self, name, folder):
        self.serial += 1
        path = self.project.write(f"results/datasets/{name}/{folder}/mine-{self.serial}.txt", f"note {self.serial}")
        self.users_files[path] = path.read_bytes()

    @rule(name=NAMES)
    def copy_a_report(self, name):
        self.serial += 1
        with contextlib.suppress(FileNotFoundError):
            copy = shutil.copytree(self.datasets / name, self.datasets / f"{name}-{self.serial}")
            self.users_files |= {copy / file: content for file, content in files_in(copy).items()}

    @rule(name=NAMES, private=st.booleans())
    def lose_a_manifest(self, name, private):
        path = (
            self.project.results / f".fitbook/datasets/{name}.json"
            if private
            else self.datasets / name / "manifest.json"
        )
        if path.exists():
            self.survivors.discard(path.read_bytes())
            self.edits.pop(path.resolve(), None)
            path.unlink()

    @invariant()
    def nothing_is_lost(self):
        present = set(files_in(self.project.results).values())
        assert {*self.survivors, *self.edits.values(), *self.last_results.values()} <= present
        assert all(path.read_bytes() == content for path, content in self.users_files.items())


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=40, stateful_step_count=25)
