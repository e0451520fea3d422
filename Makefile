# Each target sets up what it needs in .venv, and does so again when pyproject.toml changes.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/installed
	$(BIN)/ontolens demo

# The tests run side by side, so threads that spin while they wait would only slow them.
# They start hundreds of processes, which should not each compile the source.
test: .venv/installed-test
	@$(BIN)/python -m compileall -q ontolens ontology retrieval complexity
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/make_cli_reference.py

benchmark: .venv/installed-test .venv/installed-deep .venv/installed-peers
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
