PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Without bytecode, each command that a test starts would compile occamkit anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick record manual lint bench check-install check-lowest

demo: $(VENV)/.has-core
	$(BIN)/occamkit demo

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto --dist worksteal

test-quick: $(VENV)/.has-test
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

record: $(VENV)/.has-test
	PYTHONPATH=tests/helpers $(BIN)/python tests/contract/test_pairs.py

manual: $(VENV)/.has-test
	$(BIN)/python tests/helpers/manual_tables.py

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench $(VENV)/.has-fasterrisk
	$(BIN)/python -m benchmarks $(ONLY)

check-install:
	PYTHON=$(PYTHON) .ci/check-install

check-lowest:
	PYTHON=$(PYTHON) .ci/check-lowest

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# It needs an older NumPy than ours, and so an environment of its own.
$(VENV)/.has-fasterrisk: | $(BIN)/python
	$(PYTHON) -m venv $(VENV)/fasterrisk
	$(VENV)/fasterrisk/bin/python -m pip install --quiet fasterrisk
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
