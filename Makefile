PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test verify lint perf gpu-check baselines figures

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m "not verify"

verify: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[server,cluster,recordings,onnx,dev,perf]"
	@# Only their weights are read, so their dependencies are not needed.
	$(BIN)/python -m pip install --quiet --no-deps resemblyzer==0.1.4 basic-pitch==0.4.0 silero-vad==6.3
	touch $@
