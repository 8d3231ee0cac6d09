PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: setup extras run test lint lock

setup: $(VENV)/installed

$(VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt --editable .
	touch $@

# The benchmark's peer and the speech recogniser. Without them, the tests that use them skip.
extras: setup
	$(BIN)/pip install --quiet --requirement requirements-extras.txt

run: setup
	$(BIN)/onset serve

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Keeps the versions that still fit; add UPGRADE=--upgrade to move them.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet $(UPGRADE) --output-file requirements.txt
