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

# What people would use instead, for the benchmark. The last holds U2-Net, which rembg only downloads.
.venv/alternatives: .venv/installed
	$(BIN)/pip install --quiet einops jsonschema pooch pymatting
	$(BIN)/pip install --quiet --no-deps controlnet_aux==0.0.10 rembg==2.0.86 backgroundremover==0.4.5
	touch $@

test: .venv/oracles
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

demo: .venv/installed
	$(BIN)/python tools/demo.py

benchmark: .venv/oracles .venv/alternatives
	$(BIN)/python -m benchmarks
