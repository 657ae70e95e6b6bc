PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint check benchmark docs

run: $(VENV)/test.installed
	@if $(BIN)/dasuite data fetch >/dev/null; then \
	    $(BIN)/dasuite sweep configs/all12.yaml; \
	else \
	    printf '%s\n' '' \
	        'The Office+Caltech10 files are not here and could not be downloaded.' \
	        'To supply them, put Caltech10_SURF_L10.mat, amazon_SURF_L10.mat, webcam_SURF_L10.mat' \
	        'and dslr_SURF_L10.mat in ./data, or set DASUITE_DATA to their folder.' \
	        'Running the demo sweep instead. Its figures are not the benchmark.' '' >&2; \
	    $(BIN)/dasuite sweep configs/demo.yaml; \
	fi

test: $(VENV)/test.installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict dasuite

check: $(VENV)/test.installed
	PATH="$(abspath $(BIN)):$$PATH" scripts/check_published.sh

# It times every method, and the networks need PyTorch.
benchmark: $(VENV)/benchmark.installed
	$(BIN)/python scripts/benchmark.py

docs: $(VENV)/test.installed
	$(BIN)/python scripts/reproduction.py docs/reproduction.md

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q dasuite
	@touch $@
