"""The corpus reader, and `spacy train` on a generated config."""

import pytest
import spacy
from pipeline import toy
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin

from spacy_partial import Annotation, InputError
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.pipeline.examples.pieces import divide
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.evaluation.evaluate import review

NAMES = ["chunk", "srl", "temporal"]


def saved(docs, path):
    DocBin(docs=docs).to_disk(path)
    return path


def blank(*names, **config):
    nlp = spacy.blank("en")
    for name in names:
        nlp.add_pipe(TASKS[name].factory, config=config)
    return nlp


@pytest.fixture(scope="module")
def folder(english, tmp_path_factory):
    """All three components, trained on documents that each have only some tasks."""
    folder = tmp_path_factory.mktemp("joint")
    subsets = [["chunk"], ["srl"], ["temporal"], ["chunk", "temporal"], ["srl", "chunk"], []]
    overrides = {"training.max_steps": 120, "training.eval_frequency": 60}
    overrides["training.batcher.batches"] = 30
    for name, count, seed in [("train", 30, 0), ("dev", 3, 10)]:
        docs = [
            doc
            for k, tasks in enumerate(subsets)
            for doc in toy.stories(english, tasks, count, seed + k, known=0.7)
        ]
        overrides[f"paths.{name}"] = str(saved(docs, folder / f"{name}.spacy"))
    config = generate_config([TASKS[name] for name in NAMES], "en", "sparse", ["words"])
    (folder / "config.cfg").write_text(config, encoding="utf-8")
    train(folder / "config.cfg", folder, overrides=overrides)
    return folder


def test_one_pipeline_learns_all_three_tasks(folder):
    doc = spacy.load(folder / "model-best")(toy.TEXT)
    assert toy.chunks(doc) == toy.CHUNKS
    assert toy.frames(doc) == toy.FRAMES
    assert toy.relations(doc) == toy.RELATIONS


def test_evaluating_later_agrees_with_training(folder):
    counts = {
        report.comparison: report.counts
        for report in review(str(folder / "model-best"), folder / "dev.spacy")
    }
    scores = {f"{comparison.name}_f": count.f for comparison, count in counts.items()}
    recorded = spacy.load(folder / "model-best").meta["performance"]
    for key in ("chunk_f", "srl_f", "predicate_f", "temporal_f", "event_f"):
        assert scores[key] == pytest.approx(recorded[key])
    assert min(scores.values()) > 0.8


def test_its_outputs_survive_two_processes_and_docbin(folder, english):
    nlp, texts = spacy.load(folder / "model-best"), [toy.TEXT, "", "Mary watched a dog ."]
    stored = DocBin(docs=nlp.pipe(texts, n_process=2, batch_size=1)).to_bytes()
    docs = DocBin().from_bytes(stored).get_docs(english.vocab)
    assert list(map(toy.outputs, docs)) == [toy.outputs(nlp(text)) for text in texts]


def said_about_tokens(docs, stage, task):
    """Each variable's words and allowed labels."""
    problem = encode_corpus(stage, docs, [task.marks(doc) for doc in docs])
    words = [token.text for doc in docs for token in doc]
    assert len(words) == len(problem.tokens)
    assert not problem.skipped
    return [
        ([words[k] for k in rows], mask.tolist())
        for rows, mask in zip(problem.anchors, problem.evidence.mask)
    ]


@pytest.mark.parametrize("known", [1.0, 0.5])
def test_dividing_a_long_document_loses_nothing(known, tmp_path):
    nlp = blank(*NAMES)
    doc = Doc.from_docs(toy.stories(nlp, NAMES, 12, known=known))
    verbs = [token for token in doc if token.text in toy.VERBS]
    Annotation(doc, "temporal").relation(verbs[9], verbs[2], "AFTER").complete()
    Annotation(doc, "srl").complete(of=verbs[12])
    examples = Corpus(saved([doc], tmp_path / "long.spacy"), max_length=20)(nlp)
    pieces = [example.reference for example in examples]
    assert len(pieces) > 3
    assert "".join(piece.text for piece in pieces) == doc.text
    assert not any(example.predicted.spans for example in examples)
    for task in map(TASKS.get, NAMES):
        for stage in task.stages:
            assert said_about_tokens(pieces, stage, task) == said_about_tokens([doc], stage, task)


def test_ordinary_gold_is_divided_too_but_never_within_a_span(tmp_path):
    nlp = blank("chunk")
    doc = nlp.make_doc("a b . c d . e f . g h")
    doc.spans["chunks"] = [doc[1:4], doc[9:11]]
    examples = Corpus(saved([doc], tmp_path / "gold.spacy"), max_length=2)(nlp)
    assert [
        [(m.kind, eg.reference.text[m.start : m.end].strip()) for m in TASKS["chunk"].marks(eg.y)]
        for eg in examples
    ] == [
        [("span", "b . c"), ("complete", "a b . c d .")],
        [("complete", "e f .")],
        [("span", "g h"), ("complete", "g h")],
    ]


def test_a_predicate_that_only_a_region_names_is_not_divided(tmp_path):
    nlp = blank("srl")
    doc = nlp.make_doc("a b . c d . e f")
    Annotation(doc, "srl").complete(of=doc[1:4])
    examples = Corpus(saved([doc], tmp_path / "long.spacy"), max_length=2)(nlp)
    assert [len(example.reference) for example in examples] == [6, 2]


def test_a_long_document_without_boundaries_is_kept_whole(tmp_path):
    nlp = blank("chunk")
    doc = Annotation(nlp.make_doc("word " * 50), "chunk").complete().doc
    examples = Corpus(saved([doc], tmp_path / "long.spacy"), max_length=10)(nlp)
    assert [len(example.reference) for example in examples] == [50]


def test_gold_tags_reach_the_features_only_with_a_warning(tmp_path, caplog):
    nlp = blank("chunk", model={"templates": ["tag[0]"]})
    doc = Annotation(Doc(nlp.vocab, ["owls"], [False], tags=["N"]), "chunk").complete().doc
    path = saved([doc], tmp_path / "tagged.spacy")
    assert Corpus(path)(blank("chunk"))[0].predicted[0].tag_ == ""
    assert Corpus(path)(nlp)[0].predicted[0].tag_ == "N"
    assert "Scores are not for raw text" in caplog.text
    with_tagger = blank("chunk", model={"templates": ["tag[0]"]})
    with_tagger.add_pipe("tagger", first=True)
    assert Corpus(path)(with_tagger)[0].predicted[0].tag_ == ""
    with pytest.raises(InputError, match="has no TAG"):
        Corpus(saved(toy.stories(nlp, ["chunk"], 1), tmp_path / "plain.spacy"))(nlp)


def test_a_changed_file_is_read_again(tmp_path):
    nlp, corpus = blank("chunk"), Corpus(tmp_path / "corpus.spacy")
    for count in (1, 3):
        saved(toy.stories(nlp, ["chunk"], count), corpus.path)
        assert len(corpus(nlp)) == count


def test_a_useless_corpus_is_named(tmp_path):
    nlp = blank("srl")
    with pytest.raises(InputError, match=r"chunks\.spacy holds no srl annotation"):
        Corpus(saved(toy.stories(nlp, ["chunk"], 1), tmp_path / "chunks.spacy"))(nlp)
    with pytest.raises(InputError, match=r"--paths\.train"):
        spacy.registry.readers.get("spacy_partial.Corpus.v1")(None)


@pytest.mark.parametrize(
    "heads",
    [[1, 1, 1, 5, 5, 6, 1, 6, 9, 6], [1, 1, 9, 1, 5, 8, 1, 6, 6, 1]],
    ids=["one", "several"],
)
def test_pieces_keep_entities_whole_and_heads_within_them(english, heads):
    words = ["He", "left", ".", "St", ".", "Ives", "slept", ".", "Then", "rain"]
    ents = ["O", "O", "O", "B-LOC", "I-LOC", "I-LOC", "O", "O", "O", "O"]
    deps = ["x", "ROOT", *"xxxxxxxx"]
    doc = Doc(english.vocab, words=words, ents=ents, heads=heads, deps=deps)
    pieces = divide(doc, [TASKS["chunk"]], 2)
    expected = [doc[start:end].as_doc() for start, end in [(0, 3), (3, 8), (8, 10)]]
    assert [piece.to_json() for piece in pieces] == [piece.to_json() for piece in expected]
