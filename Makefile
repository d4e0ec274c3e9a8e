PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup demo test lint docs pictures test-slurm bench simulate

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m compileall -q scripts
	touch $@

demo: setup
	$(BIN)/fitbook run

test: setup
	$(BIN)/pytest --numprocesses auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: setup
	rm -rf build/manual
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site --doctree-dir build/doctrees --fresh-env . build/manual

pictures: setup
	$(BIN)/python docs/site/pictures.py

# Its own environment: with the Slurm plugin installed, every start of Snakemake asks for a controller.
.venv-slurm/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-slurm
	.venv-slurm/bin/pip install --quiet --constraint constraints.txt --editable ".[dev,slurm]"
	touch $@

test-slurm: .venv-slurm/installed
	tests/with-slurm.sh .venv-slurm/bin/pytest -m slurm

bench: setup
	$(BIN)/python -m compileall -q scripts
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/history.py

simulate: setup
	$(BIN)/python benchmarks/curves.py
	$(BIN)/python benchmarks/unknowns.py
	$(BIN)/python benchmarks/verdicts.py
	$(BIN)/python benchmarks/mixed.py
	$(BIN)/python benchmarks/kills.py
