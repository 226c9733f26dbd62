# `make help` lists the targets. Variables: BSDS=path, OBJECTS=path, PHOTOS=path, SPLIT=val, PRESETS="swa swa-best", PYTHON=python3
PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
SPLIT ?= val
# swa-max needs its extra, so it runs only when named.
PRESETS ?= $(filter-out swa-max,$(basename $(notdir $(wildcard configs/*.yaml))))
DATA ?= data
OBJECTS ?= $(DATA)/objects
RESULTS ?= results

BIN := .venv/bin
MULTISEG := $(BIN)/multiseg
INSTALLED := .venv/.installed
DEVELOPING := .venv/.developing
HAS_DATA := $(DATA)/.complete
IMAGES := $(DATA)/images/$(SPLIT)
TRUTH := $(DATA)/groundTruth/$(SPLIT)
CLASS_COUNTS := 2,3,4,5,6,7,8,10,12,16,20,24,32

.DEFAULT_GOAL := help
.PHONY: help demo test test-newest test-oldest lint data bsds ablations figures bench bench-objects bench-all fit

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 15

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	$(BIN)/python -m compileall -q multiseg_cli
	touch $@

$(DEVELOPING): $(INSTALLED)
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@

demo: $(INSTALLED) ## Set up, and segment a sample into multiseg-out/swa
	$(MULTISEG) run sample_images/coffee.jpg

test: $(DEVELOPING) ## Set up, and run the tests
	$(BIN)/pytest -q -n auto --dist loadfile

test-newest: ## Test on NEWEST_PYTHON, with the newest dependencies and no PyTorch or browser
	$(NEWEST_PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/pip install --quiet --only-binary :all: -e '.[test]'
	.venv-newest/bin/pytest -q -n auto --dist loadfile

test-oldest: ## Test reading and writing with each dependency at its declared minimum
	$(PYTHON) -m venv --clear .venv-oldest
	sed -nE '/^dependencies/,/^]/s/ *"([a-z]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > .venv-oldest/pins
	.venv-oldest/bin/pip install --quiet -r .venv-oldest/pins -e . pytest scikit-image
	.venv-oldest/bin/pytest -q tests/files tests/cli

lint: $(DEVELOPING) ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

data: $(HAS_DATA) ## Download BSDS500 and check its digest, or take it from BSDS=path

$(HAS_DATA): | $(INSTALLED)
	$(BIN)/python -m multiseg_cli.evaluate.dataset $(DATA) $(if $(BSDS),--source "$(BSDS)")
	touch $@

bsds: $(INSTALLED) $(HAS_DATA) ## Run and score PRESETS on SPLIT
	for preset in $(PRESETS); do \
	  case $$preset in average-cuts-paper) cut="-k $(CLASS_COUNTS)";; *) cut=;; esac; \
	  $(MULTISEG) run --preset $$preset $$cut -o $(RESULTS)/$(SPLIT)/$$preset $(IMAGES) || exit; \
	done
	$(MULTISEG) eval $(addprefix $(RESULTS)/$(SPLIT)/,$(PRESETS)) $(TRUTH)

ablations: $(DEVELOPING) $(HAS_DATA) ## Score SPLIT with each cue off in turn
	$(BIN)/python benchmarks/ablations.py --data $(DATA) --split $(SPLIT)

FIGURE_IMAGES ?= sample_images/cat.jpg sample_images/coffee.jpg sample_images/rocket.jpg
figures: $(DEVELOPING) ## Redraw both papers' figures on FIGURE_IMAGES, into results/figures
	$(BIN)/python benchmarks/figures_swa.py $(RESULTS)/figures $(FIGURE_IMAGES)
	$(BIN)/python benchmarks/figures_average_cuts.py $(RESULTS)/figures $(FIGURE_IMAGES)
	$(BIN)/python benchmarks/figures_levels.py $(RESULTS)/figures sample_images/coffee.jpg
	$(BIN)/python benchmarks/showcase.py $(RESULTS)/figures sample_images/coffee.jpg sample_images/nuclei.png

bench: $(DEVELOPING) $(HAS_DATA) ## Time and score the presets beside their peers
	$(BIN)/python benchmarks/peers.py --data $(DATA) --split $(SPLIT) $(PRESETS)

bench-objects: $(DEVELOPING) ## Score and time counting on OBJECTS, beside Otsu and Cellpose
	$(BIN)/pip install --quiet -e '.[fit]'
	$(BIN)/pip install --quiet --no-deps 'cellpose>=3,<4'
	$(BIN)/python benchmarks/objects.py $(OBJECTS) --split $(SPLIT)

bench-all: bench ## Also measure robustness, counting, exports, size, bands and whole commands
	$(BIN)/python benchmarks/counting.py
	$(BIN)/python benchmarks/exports.py
	for script in robustness steadiness superpixels bands large scaling solver_speed commands; do \
	  $(BIN)/python benchmarks/$$script.py --data $(DATA) --split $(SPLIT) || exit; \
	done

include configs/fit.mk
