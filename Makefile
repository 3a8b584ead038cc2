PYTHON ?= python$(shell cat .python-version)
PLUGIN ?= dist/feedhorn-qgis.zip
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
DATA = "$(or $(FEEDHORN_TEST_DATA),$(error Set FEEDHORN_TEST_DATA))"
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test lint bench stress qgis-plugin models constraints

run: .venv/.serving  ## Serve the bundled models. Pass options as ARGS="--port 9000".
	$(BIN)/feedhorn serve $(ARGS)

test: .venv/.developing  ## With FEEDHORN_TEST_DATA set, the tests on real data run too.
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=. $(BIN)/lint-imports

bench: .venv/.developing .venv/.peers  ## About 45 minutes. The peers are other people's programs, so they get loopback alone.
	$(BIN)/python -m benchmarks.interfaces $(DATA)
	$(BIN)/python -m benchmarks.project $(DATA)
	$(BIN)/python -m benchmarks.formats $(DATA)
	unshare --map-root-user --net sh -c 'ip link set lo up && .venv/peers/bin/python -m benchmarks.chips $(DATA)'
	$(BIN)/python -m benchmarks.polsar_methods $(DATA) $(POLSARTOOLS_PYTHON)
	$(BIN)/python -m benchmarks.land_cover $(DATA)
	$(BIN)/python -m benchmarks.own_chips $(DATA)
	$(BIN)/python -m benchmarks.vmd
	$(BIN)/python -m benchmarks.footprint $(DATA)

stress: .venv/.developing  ## About 25 minutes.
	$(BIN)/python -m benchmarks.kills $(DATA)
	$(BIN)/python -m benchmarks.large_scene $(DATA)
	$(BIN)/python -m benchmarks.satellite $(DATA)
	$(BIN)/python -m benchmarks.overload $(DATA)
	$(BIN)/python -m benchmarks.crowding
	FEEDHORN_FUZZ_ROUNDS=400 $(BIN)/pytest tests/api/test_fuzz.py

qgis-plugin:
	mkdir -p $(dir $(PLUGIN)) && rm -rf $(PLUGIN) integrations/qgis/feedhorn_processing/__pycache__
	$(PYTHON) -m zipfile --create $(PLUGIN) integrations/qgis/feedhorn_processing

models: .venv/.developing  ## Train the bundled models again.
	$(BIN)/python -m feedhorn_training.shipped $(DATA) $(ARGS)

constraints: .venv/.developing  ## Pin what is installed now.
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	$(BIN)/python -m compileall -q app
	touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[train,dev]'
	$(BIN)/python -m compileall -q app training
	touch $@ .venv/.serving

.venv/.peers: pyproject.toml | $(BIN)/pip  # apart, since the peers need older versions than ours of some libraries
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --editable '.[bench]'
	touch $@
