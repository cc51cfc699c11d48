PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo reference test test-extension test-postgres test-windows

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: .venv/.developing
	$(BIN)/ruff check src tests benchmarks training examples plugins docs/*.py *.py
	$(BIN)/ruff format --check src tests benchmarks training examples plugins docs/*.py *.py
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto

reference: .venv/.installed
	$(BIN)/python docs/reference.py

test-extension: .venv/.developing
	npm install --prefix tests/hosts/extension --ignore-scripts --no-package-lock --omit=optional --no-audit --no-fund
	$(BIN)/pytest -q tests/hosts/test_extension.py

test-postgres: .venv/.developing
	TROTH_TEST_POSTGRES=1 $(BIN)/pytest -q -n auto

test-windows: .venv/.developing
	tests/windows/run -q tests/test_everyday.py tests/model/test_spelling.py tests/hosts tests/mcp \
		tests/runtime tests/store/test_migration.py tests/store/test_work.py tests/store/homes \
		tests/ops/erasure tests/ops/past tests/ops/portability tests/workflows/test_folder*.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.installed
