PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Thinc imports PyTorch wherever it is installed, which would slow every command that a test starts.
# So the tests of pretrained encoders have a second environment, which sees the first one's packages.
ENCODERS := .venv-encoders
LOWEST_TESTS ?= tests/cli tests/compatibility tests/formats tests/pipeline tests/workflows
TORCH ?= torch==2.13.0

.PHONY: demo docs test test-encoders test-lowest benchmark release configs

demo: $(INSTALLED)
	$(BIN)/python -m spacy project run demo

docs: $(INSTALLED)
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# Compiling first spares every command that a test starts, even where Python writes no bytecode.
test: $(INSTALLED)
	$(BIN)/python -m compileall -q spacy_partial
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -rs -m 'not pretrained'
	@command -v chromium-headless-shell >/dev/null || command -v chromium >/dev/null || \
		command -v chromium-browser >/dev/null || \
		echo "NOT TESTED: the annotation page in a browser. Put chromium on PATH (apt-get install chromium)."

test-encoders: $(ENCODERS)/.installed
	OPENBLAS_NUM_THREADS=1 $(ENCODERS)/bin/python -m pytest -q -rs -m pretrained

test-lowest: $(INSTALLED)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		--editable ".[annotate,distributed,formats,propbank]"
	$(BIN)/uv pip install --quiet --python .venv-lowest pytest
	OPENBLAS_NUM_THREADS=1 .venv-lowest/bin/python -m pytest -q -m 'not pretrained' $(LOWEST_TESTS)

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
	$(BIN)/python -m spacy partial config configs/span.cfg --task span
	$(BIN)/python -m spacy partial config configs/relation.cfg --task ner,relation
	$(BIN)/python -m spacy partial config configs/srl.cfg --task srl
	$(BIN)/python -m spacy partial config configs/temporal.cfg --task temporal
	$(BIN)/python -m spacy partial config configs/tag.cfg --task tag
	$(BIN)/python -m spacy partial config configs/segment.cfg --task segment --lang xx

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(ENCODERS)/.installed: $(INSTALLED)
	$(PYTHON) -m venv $(ENCODERS)
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(ENCODERS)/bin/python -c "import site; print(site.getsitepackages()[0])")/first.pth"
	$(ENCODERS)/bin/python -m pip install --quiet --no-compile $(TORCH) spacy-transformers
	touch $@
