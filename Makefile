PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.13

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
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip > constraints.txt

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/gensim: .venv/pyvenv.cfg tools/install_gensim.py
	$(BIN)/python tools/install_gensim.py
	touch $@

.venv/base: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/dev: .venv/base .venv/gensim
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
