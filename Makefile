PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test verify lint perf gpu-check baselines

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	$(BIN)/pytest -m "not verify"

verify: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: $(READY)
	@status=0; for script in ridge cochleagram full_size commands leaderboard; do \
		$(BIN)/python -m perf.$$script || status=1; done; exit $$status

baselines: $(READY)
	$(BIN)/python -m heschl_leaderboard.baselines $(MODELS)

# Installs nothing, since a GPU node often has no network: it uses .venv if that is ready.
gpu-check:
	$(if $(wildcard $(READY)),$(BIN)/python,$(PYTHON)) -m perf.gpu_check $(DEVICE)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[server,cluster,dev,perf]"
	touch $@
