PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint lowest benchmark benchmark-simplify

demo: $(VENV)/installed
	$(BIN)/foveate demo

test: $(VENV)/installed-test
	$(BIN)/pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Old libraries call what their own newest dependencies deprecate, which is no fault of ours.
lowest: | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --python $(VENV)/lowest --resolution lowest-direct --editable '.[test]'
	$(VENV)/lowest/$(notdir $(BIN))/pytest -W ignore::DeprecationWarning

benchmark: $(VENV)/installed-benchmark $(VENV)/peers/installed
	FOVEATE_PEERS=$(VENV)/peers/bin/python $(BIN)/python benchmarks/speed.py --write

benchmark-simplify: $(VENV)/installed-benchmark
	cd benchmarks/simplify && npm install --no-package-lock --silent
	$(BIN)/python benchmarks/simplify/run.py --whole

$(VENV)/peers/installed: benchmarks/peers.txt | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "foveate needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/installed: pyproject.toml | $(VENV)/pyvenv.cfg
	@echo "Installing; this takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(VENV)/pyvenv.cfg
	@echo "Installing; this takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
