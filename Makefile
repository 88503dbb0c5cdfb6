PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Many tests start Python, and each would compile Heschl again if no bytecode could be kept.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo test verify lint docs perf gpu-check baselines figures

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	$(PYTEST) -m "not verify"

# The slow tests, in parts of under an hour each on two cores: `make verify-core`, and so on.
# tests/project/test_verify.py checks that each of those tests is in exactly one part.
PARTS := core metrics benchmarks alarms alarms-over-time time circuits models leaderboard
COMMON_CHECKS := tests/benchmarks/test_common_checks.py
OVER_TIME := time-courses or spikes or fmri or recordings or stories
PART.core := tests/core tests/encoding tests/analyses tests/project
PART.metrics := tests/metrics tests/studies tests/recorded
PART.benchmarks := tests/benchmarks --deselect $(COMMON_CHECKS)
PART.alarms := $(COMMON_CHECKS) -k "not ($(OVER_TIME))"
PART.alarms-over-time := $(COMMON_CHECKS) -k "$(OVER_TIME)"
PART.time := tests/time tests/recordings
PART.circuits := tests/circuits
PART.models := tests/models tests/training
PART.leaderboard := tests/leaderboard

verify:
	$(MAKE) --keep-going test $(PARTS:%=verify-%)

$(PARTS:%=verify-%): verify-%: $(READY)
	$(PYTEST) -m verify --durations 5 $(PART.$*)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the leaderboard, as GitHub Pages shows them. A broken link or reference fails it.
docs: $(READY)
	rm -rf docs/python site/manual
	$(BIN)/sphinx-build -b html -W -E -c docs/sphinx -d .doctrees . site/manual --quiet
	$(BIN)/heschl leaderboard build site

perf: $(READY)
	$(BIN)/python -m perf

baselines: $(READY)
	$(BIN)/python -m heschl_leaderboard.baselines $(MODELS)
	$(MAKE) figures

figures: $(READY)
	$(BIN)/python -m heschl_leaderboard.site.shipped_figures

# Installs nothing, since a GPU node often has no network: it uses .venv if that is ready.
gpu-check:
	$(if $(wildcard $(READY)),$(BIN)/python,$(PYTHON)) -m perf.gpu_check $(DEVICE)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[server,cluster,recordings,onnx,dev,docs,perf]"
	@# Only their weights are read, so their dependencies are not needed.
	$(BIN)/python -m pip install --quiet --no-deps resemblyzer==0.1.4 basic-pitch==0.4.0 silero-vad==6.3
	touch $@
