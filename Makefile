PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.9

.PHONY: demo test lint bench constraints

demo: .venv/base
	$(BIN)/wordtrace run

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint models src/wordtrace/results/sql
	$(BIOME) ci --error-on-warnings

bench: .venv/dev
	$(BIN)/python benchmarks/run.py $(ONLY)

# Writes the versions that .venv holds, after you have upgraded some and the tests pass.
constraints: .venv/dev
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
