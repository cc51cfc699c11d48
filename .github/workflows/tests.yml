name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      HF_HOME: ${{ github.workspace }}/../models
      PYTHONUTF8: "1" # the tests' own sample files are UTF-8
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install -c constraints.txt -e ".[dev]"
      - run: python -m pytest -q -n auto

  checks:
    name: Lint, types and PostgreSQL
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test test-postgres

  musl:
    name: Installs and searches without ONNX Runtime
    runs-on: ubuntu-latest
    container: python:3.13-alpine
    timeout-minutes: 15
    steps:
      - run: apk add git
      - uses: actions/checkout@v5
      - run: pip install .
      - run: troth remember "We deploy on Tuesdays"
      - run: troth search deploy | grep Tuesdays
      - run: troth doctor | grep onnxruntime
