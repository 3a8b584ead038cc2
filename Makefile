PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test lint bench models constraints

run: .venv/.serving  ## Serve the bundled models. Pass options as ARGS="--port 9000".
	$(BIN)/feedhorn serve $(ARGS)

test: .venv/.developing  ## With FEEDHORN_TEST_DATA set, the tests on real data run too.
	$(BIN)/pytest $(ARGS)

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.developing
	$(BIN)/python -m benchmarks.polsar "$(or $(FEEDHORN_TEST_DATA),$(error Set FEEDHORN_TEST_DATA))"

models: .venv/.developing  ## Train the bundled models again.
	$(BIN)/python -m feedhorn_training.shipped "$(or $(FEEDHORN_TEST_DATA),$(error Set FEEDHORN_TEST_DATA))" $(ARGS)

constraints: .venv/.developing  ## Pin what is installed now.
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[train,dev]'
	touch $@ .venv/.serving
