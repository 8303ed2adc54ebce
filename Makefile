PYTHON ?= python3
BIN := .venv/bin
# requirements.lock pins versions without adding packages, so one file serves every extra.
# Where Python may not write bytecode itself, each command would spend a second compiling.
INSTALL := $(BIN)/python -m uv pip install --quiet --python $(BIN)/python --compile-bytecode \
	--constraint requirements.lock
BUILT_FROM := pyproject.toml requirements.lock hatch_build.py $(shell find worker -name "*.[ch]")

# The recipe reads FILE from the environment, so the shell never parses a file's name.
export FILE

.PHONY: install demo check test lint tools peers docs lock

install: .venv/.has-base
	@echo "Installed. Run $(BIN)/orthoner --help, or: source $(BIN)/activate"

demo: $(if $(filter-out 0,$(TRITON)),.venv/.has-triton-server,.venv/.has-base)
	@$(BIN)/orthoner demo $(if $(filter-out 0,$(TRITON)),--triton) $${FILE:+-- "$$FILE"}

check: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

# Files run in their own order, or the slow fault run would come last, with one process idle.
test: lint tools
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The tests of the deploy files use these, or else the ones on PATH.
tools:
	@if [ ! -x .tools/bin/helm ] && command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge \
			kubernetes-helm docker-compose; \
	fi

# spaCy and Presidio, for the benchmarks that compare with them. spaCy imports click without asking for it.
peers: .venv/.has-dev
	micromamba create --quiet --yes --prefix "$(CURDIR)/.peers" --channel conda-forge \
		python=3.11 spacy-model-xx_ent_wiki_sm=3.8 spacy-model-en_core_web_lg \
		spacy-model-es_core_news_md spacy-model-pl_core_news_md
	$(BIN)/python -m uv pip install --quiet --python .peers/bin/python --constraint requirements.lock \
		kafka-python crc32c click presidio-analyzer

docs: .venv/.has-base
	$(BIN)/python docs/cli_reference.py > docs/cli.md

lock: .venv/.has-uv
	$(BIN)/python -m uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --output-file requirements.lock pyproject.toml

.venv/.has-uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("orthoner needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	@touch $@

.venv/.has-base: .venv/.has-uv $(BUILT_FROM)
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q worker
	@touch $@

.venv/.has-%: .venv/.has-uv $(BUILT_FROM)
	$(INSTALL) --editable '.[$*]'
	$(BIN)/python -m compileall -q worker
	@touch $@
