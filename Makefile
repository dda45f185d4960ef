PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
MARKS ?= not slow and not runners

export PATH := $(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: study install test test-runners test-all test-gpu benchmark-gpu lint generate ui

# The study in params.yaml, or another: make STUDY=studies/transfer.yaml
study: $(INSTALLED)
	.venv/bin/snakemake --cores all $(if $(STUDY),--configfile "$(STUDY)")

install: $(INSTALLED)

test: $(INSTALLED)
	.venv/bin/pytest -n 2 --dist loadgroup -m "$(MARKS)"

test-runners: $(INSTALLED)
	.venv/bin/pytest -n 2 --dist loadgroup -m runners

test-all: $(INSTALLED)
	.venv/bin/pytest -n 2 --dist loadgroup

test-gpu: $(INSTALLED)
	.venv/bin/pytest -m gpu

benchmark-gpu: $(INSTALLED)
	.venv/bin/python benchmarks/gpu.py

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile workflow

# What follows from the declarations of stages and settings, and from the docstrings.
generate: $(INSTALLED)
	.venv/bin/python tools/generate_workflow.py
	.venv/bin/python tools/parameter_reference.py > docs/parameters.md
	.venv/bin/python tools/python_reference.py > docs/python.md

ui: $(INSTALLED)
	.venv/bin/mlflow ui --host 127.0.0.1

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and "Needs Python 3.11 to 3.13: make PYTHON=python3.13")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	grep -q MLFLOW .venv/bin/activate || echo 'export MLFLOW_DISABLE_TELEMETRY=true' >> .venv/bin/activate
	git rev-parse --git-dir > /dev/null 2>&1 || .venv/bin/dvc config --local core.no_scm true
	touch $@
