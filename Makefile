PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs neural bench

demo: $(VENV)/installed
	$(BIN)/tweetetl run data/raw/invented-sample.csv -o data/processed
	$(BIN)/tweetetl train-nb data/processed/train.parquet --test data/processed/test.parquet -o data/processed/nb.model
	@echo "The sample is invented, so that score says nothing about real tweets."

test: $(VENV)/dev-installed
	$(BIN)/pytest -q -n auto

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/installed
	$(BIN)/python scripts/build_reference.py > docs/commands.md
	$(BIN)/python scripts/build_exporter_table.py
	$(BIN)/python scripts/build_api_reference.py

# PyTorch is large, so the CNN's tests are skipped until this has been run.
neural: $(VENV)/installed
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[neural]'

bench: $(VENV)/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[bench]'
	$(BIN)/python benchmarks/speed.py $(ARGS)

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/dev-installed: $(VENV)/installed
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[dev]'
	touch $@
