PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find capacity -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

# cython-lint looks for pycodestyle on the path.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint install dev clean

run: install
	$(BIN)/capacity enumerate --N 24 --trials 1000

test: dev
	$(BIN)/pytest

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/mypy

install: .venv/installed
dev: .venv/dev-installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/dev-installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/installed

clean:
	rm -rf .venv build dist *.egg-info $(shell find capacity -name '*.so')
