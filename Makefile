PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo reproduce lint check test test-lowest bench docs graph pretrained

demo: .venv/.base
	$(BIN)/snakemake toy_demo --cores $(CORES) --configfile config/toy.yaml

reproduce: .venv/.base
	$(BIN)/snakemake --cores $(CORES)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/python .ci/lint_workflow.py
	$(BIN)/mypy

# The workflow starts Python for each job, so cached bytecode saves minutes.
unexport PYTHONDONTWRITEBYTECODE

# One BLAS thread each, or the test processes fight over the cores.
check test test-lowest: export OPENBLAS_NUM_THREADS = 1

check: lint
	$(BIN)/pytest $(PARALLEL) -m 'not workflow and not slow'

test: lint
	$(BIN)/pytest $(PARALLEL)

# All but the workflow's tests, on the lowest versions that pyproject.toml allows, which pip cannot choose.
test-lowest:
	$(PYTHON) -m venv --clear .venv/lowest
	.venv/lowest/bin/pip install --quiet --disable-pip-version-check uv
	.venv/lowest/bin/uv pip install --python .venv/lowest --resolution lowest-direct --editable '.[test]'
	.venv/lowest/bin/pytest $(PARALLEL) -m 'not workflow'

bench: .venv/.bench
	$(BIN)/snakemake crm15 --cores $(CORES) --configfile config/corel5k.yaml
	$(BIN)/python benchmarks/compare.py

docs: .venv/.base
	$(BIN)/python docs/write_api_page.py
	$(BIN)/python docs/write_results.py

# It needs Graphviz.
graph: .venv/.base
	env -u TAGMETRIC_DATA $(BIN)/snakemake --rulegraph --configfile config/corel5k.yaml | tred | dot -Tsvg -Gsize=9,9 -o docs/rules.svg

pretrained: .venv/.pretrained

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# An extra of pyproject.toml
.venv/.%: .venv/.base
	$(PIP) --editable '.[$*]'
	touch $@
