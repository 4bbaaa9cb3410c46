import pickle
from itertools import product

import numpy as np
import pytest
import spacy
from pipeline import toy
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_partial import Annotation, Contradiction, InputError, Mark
from spacy_partial.features.tokens import Tokens
from spacy_partial.pipeline.examples.alignment import carry
from spacy_partial.pipeline.route import with_inputs

WITH_TAGS = {"model": {"templates": ["tag[0]"]}}


@pytest.fixture
def copy(chunker):
    return pickle.loads(pickle.dumps(chunker))


def test_ordinary_spacy_gold_trains():
    nlp = spacy.blank("en")
    nlp.add_pipe("partial_chunker", config={"spans_key": "phrases"})
    gold = {"spans": {"phrases": [(0, 7, "NP"), (8, 11, "VP")]}}
    examples = [Example.from_dict(nlp.make_doc("The cat ran ."), gold)]
    doc = toy.train(nlp, examples)("The cat ran .")
    assert [(s.text, s.label_) for s in doc.spans["phrases"]] == [("The cat", "NP"), ("ran", "VP")]
    assert nlp.evaluate(examples)["chunk_f"] == 1


def test_a_probability_is_that_of_the_exact_edges_and_label(chunker):
    doc, pipe = chunker("a strange owl"), chunker.get_pipe("partial_chunker")
    stage, tokens = pipe.task.stages[0], Tokens([doc])
    tags = stage.structure(pipe.labels)
    problem = with_inputs(stage.encode(tokens, [[]], tags), stage, tokens, pipe.model)
    labels, transitions = pipe.model.predict(problem)
    weights = {
        (a, b, c): np.exp(labels[[0, 1, 2], [a, b, c]].sum() + transitions[[a, b], [b, c]].sum())
        for a, b, c in product(range(len(tags.labels)), repeat=3)
        if tags.first[a] and tags.legal[a, b] and tags.legal[b, c] and tags.last[c]
    }
    expected = []
    for span in doc.spans["chunks"]:
        columns = tuple(tags.index[f"{p}-{span.label_}"] for p in ["U", "BL", "BIL"][len(span) - 1])
        having = [
            weight for path, weight in weights.items() if path[span.start : span.end] == columns
        ]
        expected.append(sum(having) / sum(weights.values()))
    assert expected
    assert list(doc.spans["chunks"].attrs["scores"]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("label", ["VP", "UNSEEN"])
def test_a_marked_span_is_certain(chunker, label):
    doc = chunker.make_doc(toy.TEXT)
    Annotation(doc, "chunk").span(doc[2:4], label)
    assert toy.chunks(chunker(doc))[2] == ("the baker", label)
    assert doc.spans["chunks"].attrs["scores"][2] == pytest.approx(1)
    assert toy.chunks(doc)[-3:] == toy.CHUNKS[-3:]
    assert "UNSEEN" not in chunker.get_pipe("partial_chunker").labels


def test_other_marks_constrain_decoding(chunker):
    doc = chunker.make_doc(toy.TEXT)
    said = Annotation(doc, "chunk").outside(doc[0]).reject(doc[2:4], "NP").tag(doc[5], "B-ADVP")
    said.either(doc[8:10], doc[8:11])
    found = dict(toy.chunks(chunker(doc)))
    assert not any("Mary" in text for text in found)
    assert found.get("the baker") != "NP"
    assert [label for text, label in found.items() if text.startswith("before")] == ["ADVP"]
    assert found.keys() & {"chased the", "chased the cat"}


def test_contradictory_marks_name_the_words(chunker):
    doc = chunker.make_doc(toy.TEXT)
    Annotation(doc, "chunk").span(doc[2:4]).outside(doc[3])
    with pytest.raises(Contradiction, match=r"'the baker'.*outside on 'baker'"):
        chunker(doc)


def test_a_ruler_constrains_the_chunker_and_gives_way_to_a_person(copy):
    ruler = copy.add_pipe("span_ruler", first=True, config={"spans_key": "chunks"})
    ruler.add_patterns([{"label": "JOB", "pattern": p} for p in ("baker", "the baker", "cat")])
    doc = copy.make_doc(toy.TEXT)
    Annotation(doc, "chunk").span(doc[9:11], "NP")
    assert {("the baker", "JOB"), ("a dog", "NP"), ("the cat", "NP")} <= set(toy.chunks(copy(doc)))


def test_a_new_label_must_be_added_and_is_then_learned(copy):
    doc, pipe = copy.make_doc("Hello !"), copy.get_pipe("partial_chunker")
    examples = toy.as_examples(copy, [Annotation(doc, "chunk").span(doc[0], "INTJ").complete().doc])
    with pytest.raises(InputError, match=r"new label INTJ.*add_label"):
        copy.update(examples)
    assert (pipe.add_label("INTJ"), pipe.add_label("INTJ")) == (1, 0)
    assert toy.chunks(copy(toy.TEXT)) == toy.CHUNKS
    for _ in range(20):
        copy.update(examples)
    assert toy.chunks(copy("Hello !")) == [("Hello", "INTJ")]
    with pytest.raises(InputError, match="is no label"):
        pipe.add_label("A|B")


def test_a_label_seen_only_in_dev_is_missed(chunker):
    doc = chunker.make_doc(toy.TEXT)
    Annotation(doc, "chunk").span(doc[0], "NAME").span(doc[1], "VP")
    scores = chunker.evaluate(toy.as_examples(chunker, [doc]))
    assert (scores["chunk_p"], scores["chunk_r"]) == (0.5, 0.5)


def test_gold_tokens_may_differ_and_misaligned_marks_are_counted(caplog):
    def docs(nlp):
        doc = Doc(nlp.vocab, ["New York", "can't", "sleep", "walk"], [True, True, False, False])
        said = Annotation(doc, "chunk").span(doc[0], "NP").tag(doc[1], "B-VP")
        return [said.span(doc[2], "VP").span(doc[3], "NP").complete().doc]

    nlp = toy.trained("partial_chunker", docs, epochs=10)
    assert toy.chunks(nlp("New York can't sleepwalk"))[0] == ("New York", "NP")
    assert caplog.text.count("do not line up with the tokens") == 1
    assert ": 2. For example" in caplog.text
    assert "span VP on 'sleep'" in caplog.text
    assert nlp.evaluate(toy.as_examples(nlp, docs(nlp)))["chunk_r"] <= 0.5


def test_marks_added_between_updates_are_seen(copy):
    examples = toy.as_examples(copy, [doc := copy.make_doc(toy.TEXT)])
    assert copy.update(examples)["partial_chunker"] == 0
    Annotation(doc, "chunk").span(doc[0], "VP")
    assert copy.update(examples)["partial_chunker"] > 0


def test_marks_with_nothing_outside_get_a_warning(caplog):
    def docs(nlp):
        doc = nlp.make_doc(toy.TEXT)
        return [Annotation(doc, "chunk").span(doc[0], "NP").doc]

    toy.trained("partial_chunker", docs, epochs=0)
    assert "are positive-only" in caplog.text


def tagged(nlp):
    doc = Doc(nlp.vocab, ["fish", "swim", "."], tags=["N", "V", "P"])
    doc.spans["chunks"] = [Span(doc, 0, 1, "NP"), Span(doc, 1, 2, "VP")]
    return doc


def test_tags_from_a_tagger_are_features():
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    nlp.add_pipe("partial_chunker", config=WITH_TAGS)
    examples = toy.as_examples(nlp, [tagged(nlp)])
    optimizer = toy.train(nlp, examples, epochs=0).create_optimizer()
    with pytest.raises(InputError, match="annotating_components"):
        nlp.update(examples, sgd=optimizer)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer, annotates=["tagger"])
    assert toy.chunks(nlp("fish swim .")) == [("fish", "NP"), ("swim", "VP")]


def test_without_a_tagger_the_docs_must_bring_tags():
    nlp = spacy.blank("en")
    nlp.add_pipe("partial_chunker", config=WITH_TAGS)
    words, tags = ["owls", "hoot", "!"], ["N", "V", "P"]
    toy.train(nlp, [Example(Doc(nlp.vocab, ["fish", "swim", "."], tags=tags), tagged(nlp))], 10)
    assert toy.chunks(nlp(Doc(nlp.vocab, words, tags=tags))) == [("owls", "NP"), ("hoot", "VP")]
    assert toy.chunks(nlp(" ")) == []
    with pytest.raises(InputError, match="has no TAG"):
        nlp("owls hoot")


def test_a_long_text_without_sentence_boundaries_is_chunked_whole(chunker):
    words = ["the", "cat", "chased", "a", "small", "bird", "today", "before"] * 12_500
    doc = chunker(Doc(chunker.vocab, words))
    assert doc.spans["chunks"][-1].end >= len(doc) - 1
    assert toy.chunks(doc).count(("a small bird", "NP")) == 12_500
    assert 0 < min(doc.spans["chunks"].attrs["scores"]) <= 1


@pytest.mark.parametrize(
    ("lang", "text", "phrase"),
    [
        ("de", "Die größte Fähre wendete.", "Die größte Fähre"),
        ("ar", "القطة الصغيرة نامت.", "القطة الصغيرة"),
        ("zh", "小猫睡觉了。", "小猫"),
    ],
)
def test_other_languages(lang, text, phrase):
    def docs(nlp):
        said = Annotation(nlp.make_doc(text), "chunk").add([Mark("span", 0, len(phrase), ("名",))])
        return [said.complete().doc]

    assert toy.chunks(toy.trained("partial_chunker", docs, lang)(text)) == [(phrase, "名")]


def test_marks_follow_a_text_that_lower_case_lengthens(english):
    source, target = english("İzmir is far"), english("İzmir is far".lower())
    [mark] = carry([Mark("span", 9, 12)], source, target)
    assert target.text[mark.start : mark.end] == "far"


def test_an_example_of_two_texts_is_refused(copy):
    [doc] = toy.stories(copy, ["chunk"], 1)
    with pytest.raises(InputError, match="paired with another text"):
        copy.update([Example(copy.make_doc("Something else"), doc)])
