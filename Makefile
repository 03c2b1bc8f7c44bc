# Needs only Python 3.11 or later. uv does the installing, and is put in .tools if the machine has none.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin
PACKAGES := cove mlb_platform platform_core sst_platform
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable

.PHONY: install demo dev test test-servers lint bench pins

install: .venv/installed

demo: install
	$(BIN)/cove demo

dev: install
	$(BIN)/cove dev

test: .venv/installed-dev
	$(BIN)/pytest -m "not servers" --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs Postgres, SeaweedFS, Docker Compose and Chromium on PATH: see docs/contributing.md.
test-servers: .venv/installed-dev
	$(BIN)/pytest -m servers

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint dbt_project/models
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

pins: | $(UV)
	$(UV) pip compile pyproject.toml --quiet --extra dev --extra coiled --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --seed --python "$$($(PYTHON) -c 'import sys; print(sys.executable if (3, 11) <= sys.version_info < (3, 14) else "3.13")')" .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) .
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev]"
	touch $@
