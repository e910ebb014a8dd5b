PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find src -type f -not -name '*.pyc') meson.build meson.options

.PHONY: test

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Installs the built wheel, as users get it, with the extra that the stamp file names.
.venv/installed-%: pyproject.toml $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet '.[$*]'
	touch $@
