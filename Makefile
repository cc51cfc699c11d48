PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo reference test test-extension test-hosts test-postgres test-windows

demo: .venv/.installed
	@$(BIN)/python examples/demo.py

test: .venv/.developing
	$(BIN)/ruff check src tests benchmarks training examples plugins docs/tools *.py
	$(BIN)/ruff format --check src tests benchmarks training examples plugins docs/tools *.py
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto

reference: .venv/.installed
	$(BIN)/python docs/tools/reference.py

test-extension: .venv/.developing
	npm install --prefix tests/hosts/extension --ignore-scripts --no-package-lock --omit=optional --no-audit --no-fund
	$(BIN)/pytest -q tests/hosts/test_extension.py

# The embedding model is fetched first, since the tests run with no network.
test-hosts: .venv/.developing .agents/.installed
	$(BIN)/python -c 'from troth.search.neural import embedder; embedder.load()'
	TROTH_TEST_HOSTS=1 unshare --map-root-user --net $(BIN)/pytest -q -n 2 tests/live -k '$(ONLY)'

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

.agents/node/bin/node:
	micromamba create -q -y -p $(CURDIR)/.agents/node -c conda-forge nodejs=26

# Of the packages' own install scripts, only the two that put a program in place are run.
.agents/.installed: export PATH := $(CURDIR)/.agents/node/bin:$(PATH)
.agents/.installed: tests/live/package.json | .agents/node/bin/node
	cp tests/live/package.json .agents/
	cd .agents && npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	cd .agents && npm rebuild @anthropic-ai/claude-code opencode-ai
	@touch $@
