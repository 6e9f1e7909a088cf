PYTHON ?= python3
BIN := .venv/bin

# The hub's HTTP client overflows on a timeout of more than 24 days, so an inherited one is capped at a day.
ifdef HF_HUB_ETAG_TIMEOUT
HF_HUB_ETAG_TIMEOUT := $(shell echo $$((HF_HUB_ETAG_TIMEOUT < 86400 ? HF_HUB_ETAG_TIMEOUT : 86400)))
endif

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
	$(MAKE) .venv/pyedgeeval || echo "pyEdgeEval needs a C++ compiler; its test will skip."
	touch $@

# Its setup.py reads from locals() what exec() set, which Python no longer allows. So the download fails, but leaves the source.
.venv/pyedgeeval: .venv/installed
	rm -rf $@-source && mkdir $@-source
	TMPDIR=$(abspath $@-source) $(BIN)/pip download --no-deps --no-clean pyEdgeEval==0.2.8 >/dev/null 2>&1 || true
	sed -i.orig 's/"exec"))/"exec"), globals())/; s/locals()/globals()/' $@-source/pip-download-*/*/setup.py
	$(BIN)/pip install --quiet --no-deps $@-source/pip-download-*/*/
	rm -r $@-source
	touch $@

# What people would use instead, for the benchmark. The last holds U2-Net, which rembg only downloads.
.venv/alternatives: .venv/installed
	$(BIN)/pip install --quiet einops fastjsonschema pymatting
	$(BIN)/pip install --quiet --no-deps controlnet_aux==0.0.10 rembg==2.0.102 backgroundremover==0.4.5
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
