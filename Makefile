PYTHON ?= python3
CONDA ?= micromamba
BIN := .venv/bin
READY := .venv/.installed

# The networks are small, so runs side by side go faster with one thread each.
export OMP_NUM_THREADS := 1

.PHONY: reproduce test lint book benchmark notebooks test-colab test-installs

reproduce: $(READY)
	$(BIN)/her-tutorial reproduce headline --seeds 1

test: lint book
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --nbval --nbval-current-env tests notebooks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

book: $(READY)
	$(BIN)/jupyter-book build . --config book/_config.yml --toc book/_toc.yml --all --warningiserror --keep-going --quiet

benchmark: $(READY)
	$(BIN)/python -m tests.benchmarks
	$(BIN)/python -m tests.benchmarks.fetch

notebooks: $(READY)
	$(BIN)/jupyter lab notebooks

test-colab: $(READY) .envs/colab/.installed
	$(BIN)/pytest -n auto --maxprocesses 4 tests/installs/in_colab.py

test-installs: $(READY) $(foreach version,3.11 3.12 3.13,.envs/$(version)/.installed)
	$(BIN)/pytest -n auto --maxprocesses 4 tests/installs/on_each_python.py

# A bare Python with torch, from conda-forge because its torch comes without CUDA.
CREATE = $(CONDA) create --yes --quiet --prefix $(abspath $(@D)) --override-channels -c conda-forge
.envs/3.%/.installed:
	$(CREATE) python=3.$* pytorch-cpu pip
	touch $@

# Colab has torch 2.11. This is the nearest build for its Python that we could get.
.envs/colab/.installed: tests/installs/colab.txt
	$(CREATE) python=3.13 pytorch-cpu=2.10 numpy=2.1.3 pip
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

# torch first, at the version that the book's results were recorded with.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[fetch,dask,book,test]'
	touch $@
