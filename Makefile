PYTHON ?= python3
VENV ?= .venv
# The extra that brings Qt: qt for PyQt6, or pyside for PySide6.
QT ?= qt
BIN := $(VENV)/bin
# Viewer tests get a virtual screen on Linux, so that no window takes the user's mouse.
SCREEN = $$(command -v xvfb-run >/dev/null && echo xvfb-run -a)

.PHONY: demo test lint benchmark pictures

demo: $(VENV)/.demo
	@scripts/system-packages demo
	$(BIN)/napari-fet demo

test: lint
	@scripts/system-packages test
	$(SCREEN) $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/npe2 validate napari.yaml

benchmark pictures: export NAPARI_CONFIG :=

benchmark: $(VENV)/.dev
	@scripts/system-packages test
	$(SCREEN) $(BIN)/python -m benchmarks

pictures: $(VENV)/.dev
	@scripts/system-packages test
	for script in scripts/*_pictures.py; do $(SCREEN) $(BIN)/python -m scripts.$$(basename $$script .py) || exit; done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/system-packages venv
	$(PYTHON) -m venv $(VENV)

# An editable install holds a copy of napari.yaml, so a change to it installs again.
$(VENV)/.demo: pyproject.toml napari.yaml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$(QT)]'
	touch $@

$(VENV)/.dev: pyproject.toml napari.yaml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,$(QT)]'
	touch $@ $(VENV)/.demo
