PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test benchmark release configs

demo: $(INSTALLED)
	$(BIN)/python -m spacy project run demo

# Compiling first spares every command that a test starts, even where Python writes no bytecode.
test: $(INSTALLED)
	$(BIN)/python -m compileall -q spacy_partial
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -rs
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		echo "NOT TESTED: the annotation page in a browser. Put chromium on PATH (apt-get install chromium)."

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/run.py $(or $(DATA),assets)

release: $(INSTALLED)
	$(BIN)/python scripts/check_release.py

# A test holds the shipped configs equal to what `spacy partial config` writes.
configs: $(INSTALLED)
	$(BIN)/python scripts/index_tasks.py
	$(BIN)/python -m spacy partial config configs/chunk.cfg --task chunk
	$(BIN)/python -m spacy partial config configs/chunk-tags.cfg --task chunk --features words,tags
	$(BIN)/python -m spacy partial config configs/ner.cfg --task ner
	$(BIN)/python -m spacy partial config configs/srl.cfg --task srl
	$(BIN)/python -m spacy partial config configs/temporal.cfg --task temporal
	$(BIN)/python -m spacy partial config configs/tag.cfg --task tag
	$(BIN)/python -m spacy partial config configs/segment.cfg --task segment --lang xx

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
