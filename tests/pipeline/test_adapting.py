"""`config --base`, through `spacy train`."""

import re
import shutil
from itertools import product

import pytest
import spacy
from pipeline import toy
from pipeline.tagged import TAGS, TEXT, sentences, tags
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.util import load_model_from_config

from spacy_partial import Annotation, InputError
from spacy_partial.formats import write_corpora
from spacy_partial.pipeline.adapting import FIRMNESS
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.evaluation.evaluate import review

BIRD = "the old bird chased a dog ."
NEW_TAGS = [*TAGS[:2], "BIRD", *TAGS[3:]]


def only_birds(word, tag):
    return "BIRD" if word == "bird" else None


def with_birds(word, tag):
    return only_birds(word, tag) or tag


def adapt(base, docs, folder, task="tag", overrides=()):
    write_corpora({folder / "new.spacy": docs})
    config = generate_config([TASKS[task]], "en", "sparse", ["words"], base=str(base))
    (folder / "config.cfg").write_text(config, encoding="utf-8")
    paths = dict.fromkeys(["paths.train", "paths.dev"], str(folder / "new.spacy"))
    steps = {"training.max_steps": 40, "training.eval_frequency": 40, "training.batcher.batches": 4}
    train(folder / "config.cfg", folder, overrides=paths | steps | dict(overrides))
    return spacy.load(folder / "model-last")


def accuracies(folder, docs):
    write_corpora({folder / "test.spacy": docs})
    results = {
        report.comparison: report.counts
        for report in review(str(folder / "model-last"), folder / "test.spacy")
    }
    return {key.name: counts.agreeing / counts.known for key, counts in results.items()}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    toy.trained("partial_tagger", sentences, epochs=2).to_disk(folder)
    return folder


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """A tagger that listens to a shared encoder, and after it a ruler and a disabled component."""
    config = init_config(lang="en", pipeline=["tagger"], optimize="efficiency", silent=True)
    config["components"]["tok2vec"]["model"]["encode"].update(width=32, depth=1)
    nlp = load_model_from_config(config, auto_fill=True)
    toy.train(nlp, toy.as_examples(nlp, sentences(nlp, gold="tags")), epochs=4)
    nlp.add_pipe("attribute_ruler").add([[{"TAG": "BIRD"}]], {"POS": "PROPN"})
    nlp.add_pipe("sentencizer")
    nlp.disable_pipe("sentencizer")
    nlp.tokenizer.add_special_case("olddog", [{"ORTH": "old"}, {"ORTH": "dog"}])
    assert tags(nlp(BIRD)) == TAGS
    nlp.to_disk(folder := tmp_path_factory.mktemp("stock"))
    return folder


@pytest.fixture(scope="module")
def corrected(stock, english, tmp_path_factory):
    """From marks on the base's errors alone."""
    folder = tmp_path_factory.mktemp("corrected")
    docs = [doc for doc in sentences(english, 60, say=only_birds) if "bird" in doc.text]
    adapt(stock, docs, folder)
    return folder


def test_ours_keeps_its_labels_and_gains_new_ones(ours, english, tmp_path):
    docs = sentences(english, say=lambda word, tag: tag == "NOUN" and with_birds(word, tag))
    nlp = adapt(ours, docs, tmp_path)
    assert set(nlp.get_pipe("partial_tagger").labels) == {*TAGS, "BIRD"}
    assert tags(nlp(BIRD)) == NEW_TAGS
    scores = accuracies(tmp_path, sentences(english, 10, 1, with_birds))
    assert scores["before_tag"] < scores["tag"] == 1


def test_a_chunker_continues_too(chunker, english, tmp_path):
    chunker.to_disk(tmp_path / "base")
    doc = english("Mary watched a dog yesterday .")
    Annotation(doc, "chunk").span(doc[4], "TIME")
    nlp = adapt(tmp_path / "base", [doc], tmp_path, "chunk")
    assert toy.chunks(nlp(doc.text))[-2:] == [("a dog", "NP"), ("yesterday", "TIME")]
    assert toy.chunks(nlp(toy.TEXT))[:3] == toy.CHUNKS[:3]


@pytest.mark.parametrize(("heavy", "expected"), [("weight", NEW_TAGS), ("old_weight", TAGS)])
def test_the_heavier_corpus_wins_a_dispute(ours, english, tmp_path, heavy, expected):
    write_corpora({tmp_path / "old.spacy": sentences(english)})
    overrides = {"paths.old": str(tmp_path / "old.spacy"), f"corpora.train.{heavy}": 10.0}
    nlp = adapt(ours, sentences(english, say=with_birds), tmp_path, overrides=overrides)
    assert tags(nlp(BIRD)) == expected


def learned_from(english, folder, **weights):
    """The first corpus has the chunks of the stories. Only the second has the label TIME."""
    late = english("Mary watched a dog yesterday .")
    Annotation(late, "chunk").span(late[4], "TIME")
    paths = {"path": folder / "a.spacy", "old_path": folder / "b.spacy"}
    write_corpora(dict(zip(paths.values(), [toy.stories(english, ["chunk"], 20), [late] * 4])))
    nlp = spacy.blank("en")
    nlp.add_pipe("partial_chunker")
    reader = spacy.registry.readers.get("spacy_partial.Corpus.v1")(**paths, **weights)
    return toy.train(nlp, list(reader(nlp)), epochs=10)


def test_only_the_ratio_of_the_weights_counts(english, tmp_path):
    small, usual = (learned_from(english, tmp_path, weight=w, old_weight=w) for w in (0.01, 1.0))
    assert toy.chunks(small(toy.TEXT)) == toy.CHUNKS
    assert toy.outputs(small(toy.TEXT)) == toy.outputs(usual(toy.TEXT))


def test_a_light_corpus_teaches_what_no_other_disputes(english, tmp_path):
    nlp = learned_from(english, tmp_path, old_weight=0.02)
    assert toy.chunks(nlp("Mary watched a dog yesterday ."))[-1] == ("yesterday", "TIME")


def test_a_weight_scales_the_loss(ours, english, tmp_path):
    write_corpora({tmp_path / "a.spacy": sentences(english, 3)})

    def loss(weight):
        nlp = spacy.load(ours)
        return nlp.update(Corpus(tmp_path / "a.spacy", weight=weight)(nlp))["partial_tagger"]

    assert loss(3.0) == pytest.approx(3 * loss(1.0))
    with pytest.raises(InputError, match="positive number"):
        loss(0.0)


def test_a_stock_pipeline_is_kept_as_it_is(stock, corrected):
    base, nlp = spacy.load(stock), spacy.load(corrected / "model-last")
    assert nlp.pipe_names == ["tok2vec", "tagger", "partial_tagger", "attribute_ruler"]
    assert nlp.disabled == ["sentencizer"]
    for name in ("tok2vec", "tagger"):
        assert nlp.get_pipe(name).model.to_bytes() == base.get_pipe(name).model.to_bytes()
    assert len(nlp("olddog")) == 2


def test_marks_on_errors_alone_do_not_teach_that_the_base_is_always_wrong(corrected, english):
    doc = spacy.load(corrected / "model-last")(BIRD)
    assert (tags(doc), doc[2].pos_) == (NEW_TAGS, "PROPN")
    scores = accuracies(corrected, sentences(english, 10, 1, with_birds))
    assert scores["before_tag"] < scores["tag"] == 1


def test_without_evidence_it_stays_with_the_base(stock, english, tmp_path):
    doc = english("the")
    Annotation(doc, "tag").tag(doc[0], "DET")
    nlp, base = adapt(stock, [doc], tmp_path), spacy.load(stock)
    for text in (TEXT, "Words that neither has seen ", ""):
        assert tags(nlp(text)) == tags(base(text))


def test_a_corrected_pipeline_can_be_adapted_again(corrected, english, tmp_path):
    docs = sentences(english, say=lambda word, tag: "COLOUR" if word == "green" else None)
    nlp = adapt(corrected / "model-last", [d for d in docs if "bird" not in d.text], tmp_path)
    assert nlp.pipe_names.count("partial_tagger") == 1
    assert tags(nlp(BIRD)) == NEW_TAGS
    assert tags(nlp("the green cat chased a dog ."))[1] == "COLOUR"


def test_another_task_is_added_after_a_stock_pipeline(stock, english, tmp_path):
    nlp = adapt(stock, toy.stories(english, ["chunk"]), tmp_path, "chunk")
    assert (tags(nlp(TEXT)), toy.chunks(nlp(toy.TEXT))) == (TAGS, toy.CHUNKS)


@pytest.mark.parametrize("kind", ["ours", "stock"])
def test_the_base_may_move_before_training_and_go_after_it(
    kind, request, english, tmp_path, caplog
):
    moved = shutil.copytree(base := request.getfixturevalue(kind), tmp_path / "moved")
    docs = sentences(english, say=with_birds)
    adapt(base, docs, tmp_path, overrides={"paths.base": str(moved)})
    shutil.rmtree(moved)
    assert tags(spacy.load(tmp_path / "model-last")(BIRD)) == NEW_TAGS
    assert set(accuracies(tmp_path, docs)) == {"tag", "tag_raw"}
    assert "is gone" in caplog.text


def test_bad_bases_are_refused(orderer, tmp_path):
    with pytest.raises(InputError, match="is not a pipeline"):
        generate_config([TASKS["tag"]], "en", "sparse", ["words"], base=str(tmp_path))
    orderer.to_disk(tmp_path)
    with pytest.raises(InputError, match="Leave out --table"):
        generate_config([TASKS["temporal"]], "en", "sparse", ["words"], "matres", str(tmp_path))


def test_a_word_that_the_base_knows_keeps_its_tag_unless_a_mark_is_about_it(tmp_path, monkeypatch):
    def tagged(firmness):
        monkeypatch.setattr("spacy_partial.pipeline.adapting.FIRMNESS", firmness)
        return [tags(spacy.load(tmp_path)(f"see {name}"))[1] for name in ("Oslo", "Apex", "Zorba")]

    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{}]], {"TAG": "NNP"})
    nlp("see Oslo Apex")
    pipe = nlp.add_pipe("partial_tagger", config={"earlier": "feature"})
    docs = [nlp.make_doc(f"see {name}") for name in ("Acme", "Ajax", "Apex")]
    for doc in docs:
        Annotation(doc, "tag").tag(doc[0], "NNP").tag(doc[1], "NN")
    examples = toy.as_examples(nlp, docs)
    pipe.initialize(lambda: examples, nlp=nlp)
    for _ in range(30):
        nlp.update(examples, annotates=["attribute_ruler"])
    nlp.to_disk(tmp_path)
    assert tagged(FIRMNESS) == ["NNP", "NN", "NN"]
    assert tagged(0.0) == ["NN", "NN", "NN"]


def test_labels_that_a_complete_corpus_never_uses_are_kept(english, tmp_path, caplog):
    def voyages(label):
        docs = []
        for ship, port in product(["Ada", "Bela", "Cora"], ["Velmor", "Ostrin", "Kelbay"]):
            docs.append(doc := english.make_doc(f"The {ship} sailed to {port} today"))
            Annotation(doc, "ner").span(doc[1 if label == "SHIP" else 4], label).complete()
        return docs

    factory = "partial_entity_recognizer"
    toy.trained(factory, lambda nlp: voyages("PORT"), epochs=20).to_disk(tmp_path / "base")
    nlp = adapt(tmp_path / "base", voyages("SHIP"), tmp_path, "ner")
    assert re.search("never use the base's PORT.*--own-labels", caplog.text)
    assert [entity.label_ for entity in nlp("The Ada sailed to Velmor today").ents] == [
        "SHIP",
        "PORT",
    ]
    assert nlp.meta["performance"]["ents_f"] == 1  # on a dev set that names no PORT either

    write_corpora({tmp_path / "test.spacy": voyages("PORT")})
    scores = {}
    for report in review(str(tmp_path / "model-last"), tmp_path / "test.spacy"):
        scores.update(report.scores())
    assert scores["before_ents_label_PORT_r"] == scores["ents_label_PORT_r"] == 1
