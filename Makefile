PYTHON ?= python3
BIN := .venv/bin

.PHONY: install test lint demo benchmark

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

# The scorers that ours are compared with. Their own requirements would downgrade NumPy and replace OpenCV.
.venv/oracles: .venv/installed
	$(BIN)/pip install --quiet scikit-learn
	$(BIN)/pip install --quiet --no-deps pysodmetrics==1.6.2
	$(BIN)/pip install --quiet --no-deps pyEdgeEval==0.2.8 || echo "pyEdgeEval needs a C++ compiler; its test will skip."
	touch $@

test: .venv/oracles
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: .venv/installed
	$(BIN)/python tools/demo.py

benchmark: .venv/oracles
	$(BIN)/python -m benchmarks
