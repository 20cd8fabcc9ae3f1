PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run dashboard test lint soak bench

run: .venv/installed
	$(BIN)/msrlab run hedger

dashboard: .venv/installed
	$(BIN)/msrlab dashboard

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: .venv/installed-dev
	$(BIN)/python -m tests.soak 10000

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(SUITES)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e '.[cluster,gym,dev]'
	touch $@
