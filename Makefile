PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check benchmark docs

run: .venv/test.installed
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

test: .venv/test.installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict dasuite

check: .venv/test.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" scripts/check_published.sh

benchmark: .venv/test.installed
	$(BIN)/python scripts/benchmark.py

docs: .venv/test.installed
	$(BIN)/python scripts/reproduction.py docs/reproduction.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q dasuite
	@touch $@
