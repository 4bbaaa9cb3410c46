"""Training on a corpus that is never whole in memory."""

from collections import Counter
from weakref import WeakSet

import pytest
import spacy
from pipeline import toy
from spacy.cli.train import train
from spacy.util import registry

from spacy_partial import Annotation, InputError
from spacy_partial.formats import write_corpora
from spacy_partial.formats.native import blocks
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.examples import gold, streaming
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.tasks import TASKS

reader = registry.readers.get("spacy_partial.Corpus.v1")
batcher = registry.batchers.get("spacy_partial.batch_by_count.v1")


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(blocks, "_TOKENS_A_BLOCK", 50)
    for name in ("_TOKENS_SAMPLED", "_TOKENS_SHUFFLED", "_TOKENS_A_BATCH"):
        monkeypatch.setattr(streaming, name, 200)


@pytest.fixture(scope="module")
def docs(english):
    docs = toy.stories(english, ["chunk"], 150)
    docs[120] = english.make_doc("Alas")
    Annotation(docs[120], "chunk").span(docs[120][:], "RARE")
    return docs


@pytest.fixture(scope="module")
def folder(docs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stream")
    parts = {"all/a.spacy": docs[:130], "all/b.jsonl": docs[130:], "dev.spacy": docs[:5]}
    write_corpora({folder / name: part for name, part in parts.items()})
    return folder


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("partial_chunker")
    return nlp


def test_spacy_train_streams_and_knows_the_whole_corpus(docs, folder, caplog):
    config = generate_config([TASKS["chunk"]], "en", "sparse", ["words"], stream=True)
    (folder / "config.cfg").write_text(config, encoding="utf-8")
    overrides = {"paths.train": str(folder / "all"), "paths.dev": str(folder / "dev.spacy")}
    overrides |= {"training.max_steps": 40, "training.eval_frequency": 40}
    train(folder / "config.cfg", folder, overrides=overrides | {"training.batcher.batches": 30})
    trained = spacy.load(folder / "model-best")
    pipe = trained.get_pipe("partial_chunker")
    assert caplog.text.count("Streaming") == 1
    assert toy.chunks(trained(toy.TEXT)) == toy.CHUNKS
    assert "RARE" in pipe.labels
    assert pipe.cfg["corpus_sizes"]["chunk"] == pytest.approx(sum(map(len, docs)), abs=1)


def test_an_epoch_has_each_document_once_in_bounded_batches_and_memory(
    docs, folder, nlp, caplog, monkeypatch
):
    alive, examples = WeakSet(), Corpus.examples

    def watched(*arguments):
        for example in examples(*arguments):
            alive.add(example.reference)
            yield example

    monkeypatch.setattr(Corpus, "examples", watched)
    read, epochs = reader(folder / "all", stream=True), []
    for _ in range(2):
        alive_before, texts = len(alive), []
        for batch in batcher(3)(read(nlp)):
            assert sum(len(example.reference) for example in batch) < 250
            assert len(batch) <= len(alive) < alive_before + 80
            texts += [example.reference.text for example in batch]
        epochs.append(texts)
    assert epochs[0] != epochs[1]
    assert Counter(epochs[0]) == Counter(epochs[1]) == Counter(doc.text for doc in docs)
    assert caplog.text.count("steps an epoch") == 1


def test_an_old_corpus_is_spread_through_the_epoch_with_its_weight(folder, nlp):
    read = reader(
        folder / "all/a.spacy", old_path=folder / "all/b.jsonl", old_weight=0.5, stream=True
    )
    examples = list(read(nlp))
    halves = [len(gold.by_weight(half)[0.5]) for half in (examples[:75], examples[75:])]
    assert sum(halves) == 20
    assert min(halves) > 5


def test_a_stream_needs_annotation(nlp, tmp_path):
    write_corpora({tmp_path / "a.jsonl": [nlp.make_doc("Nothing is marked")]})
    with pytest.raises(InputError, match="holds no chunk annotation"):
        reader(tmp_path, stream=True)(nlp)
