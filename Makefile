PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
AUTOGLUON_VENV ?= .venv-autogluon

.PHONY: run test test-wheel test-autogluon lint bench

run: $(VENV)/app-installed
	$(BIN)/rowcall serve --demo

test: lint
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

# The wheel alone, with no extras, in a new environment outside the checkout.
test-wheel: $(VENV)/dev-installed
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT \
		&& $(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$folder" . \
		&& $(PYTHON) -m venv --without-pip "$$folder/env" \
		&& $(BIN)/python -m pip --python "$$folder/env" install --quiet --no-compile \
			--constraint constraints.txt "$$folder"/*.whl \
		&& $(BIN)/python -m tests.installed "$$folder/env/bin/rowcall"

# AutoGluon needs pandas 2.3, so this also checks reading and learning on that version.
test-autogluon: $(AUTOGLUON_VENV)/installed
	$(AUTOGLUON_VENV)/bin/pytest --numprocesses=2 --dist=loadfile \
		tests/learning/test_contract.py tests/autogluon/test_*.py tests/tables

lint: $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/dev-installed
	$(BIN)/python -m benchmarks.speed 10000 100000 1000000 5000x1000 20000x15x200
	$(BIN)/python -m benchmarks.speed --answers 50000 100000
	$(BIN)/python -m benchmarks.speed --postgres 1000000
	$(if $(DATA),$(BIN)/python -m benchmarks.speed --browser $(DATA)/adult.csv.gz $(DATA)/telco_churn.csv.gz)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Rowcall needs Python 3.14 or later. Try: make run PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/app-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Rowcall into $(VENV). The first time takes a few minutes."
	$(INSTALL) --editable '.[all]'
	touch $@

$(VENV)/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all,dev]'
	touch $@ $(VENV)/app-installed

# AutoGluon is pure Python, and declares support only up to 3.13.
$(AUTOGLUON_VENV)/installed: pyproject.toml constraints-autogluon.txt
	$(PYTHON) -m venv $(AUTOGLUON_VENV)
	$(AUTOGLUON_VENV)/bin/python -m pip install --quiet --no-compile --ignore-requires-python \
		--constraint constraints-autogluon.txt --editable '.[autogluon]' \
		httpx hypothesis pytest pytest-timeout pytest-xdist
	touch $@
