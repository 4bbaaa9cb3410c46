"""The entity recogniser, and learning from marks on spans only."""

import logging
import pickle
import random

import pytest
import spacy
from numpy.random import default_rng
from pipeline import toy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.pipeline.config import generate_config
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.splitting import completeness, split_corpus

FACTORY = "partial_entity_recognizer"
TEXT = "Then Dr Quimby gave zorbamycin to the patient ."
ENTITIES = [("Quimby", "PERSON"), ("zorbamycin", "DRUG")]
FRAMES = [
    "Then Dr {PERSON} gave {DRUG} to the patient .",
    "The patient asked Dr {PERSON} about the ward .",
    "We gave {DRUG} after lunch .",
    "Then we gave water to the patient after lunch .",
]


def notes(nlp, count, known=1.0, complete=False, labels=("DRUG", "PERSON"), seed=0):
    rng, docs = random.Random(seed), []
    for _ in range(count):
        stem = "".join(rng.choice("bdklmrst") + rng.choice("aeiou") for _ in range(3))
        names = {"PERSON": stem.title(), "DRUG": stem[::-1] + "mycin"}
        doc = nlp.make_doc(rng.choice(FRAMES).format(**names))
        marks = Annotation(doc, "ner")
        for token in doc:
            for label in labels:
                if token.text == names[label] and rng.random() < known:
                    marks.span(token, label)
        if complete:
            marks.complete(labels=labels if len(labels) == 1 else None)
        docs.append(doc)
    return docs


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


@pytest.fixture(scope="module")
def nlp():
    return toy.trained(FACTORY, lambda nlp: notes(nlp, 400, known=0.4), epochs=2)


def test_marks_on_spans_alone_teach_what_is_outside(nlp):
    assert entities(nlp(TEXT)) == ENTITIES
    assert entities(nlp(FRAMES[3])) == []


def test_plain_marginal_likelihood_does_not_and_says_so(caplog):
    plain = {"@misc": "spacy_partial.MarginalLikelihood.v1"}
    with caplog.at_level(logging.WARNING, "spacy"):
        nlp = toy.trained(FACTORY, lambda nlp: notes(nlp, 40, known=0.4), objective=plain)
    assert "No mark says that a token is outside" in caplog.text
    assert entities(nlp(FRAMES[3]))


@pytest.mark.parametrize(
    ("objective", "n_complete", "said"),
    [
        ({}, 0, "too few marks"),
        ({"rate": 0.2}, 0, "marking rate of 0.2 (as the config says)"),
        ({"@misc": "spacy_partial.ExpectedEntityRatio.v1"}, 40, "as in the complete passages"),
    ],
)
def test_training_says_what_it_assumes(objective, n_complete, said, caplog):
    def corpus(nlp):
        return notes(nlp, 80, known=0.5) + notes(nlp, n_complete, complete=True, seed=1)

    with caplog.at_level(logging.WARNING, "spacy"):
        nlp = toy.trained(FACTORY, corpus, objective=objective)
    assert "The marks for DRUG, PERSON are positive-only" in caplog.text
    assert said in caplog.text
    assert entities(nlp(TEXT)) == ENTITIES


def test_two_corpora_complete_for_their_own_labels_need_no_assumption(caplog):
    def corpus(nlp):
        one, other = (notes(nlp, 40, 1, True, (x,), len(x)) for x in ("DRUG", "PERSON"))
        return [doc for pair in zip(one, other) for doc in pair]

    with caplog.at_level(logging.WARNING, "spacy"):
        assert entities(toy.trained(FACTORY, corpus)(TEXT)) == ENTITIES
    assert not caplog.text


def test_ordinary_gold_with_missing_values(english):
    gold = Example.from_dict(
        english.make_doc("Ann met Bo today"), {"entities": ["U-PERSON", "O", "-", "O"]}
    ).reference
    assert [mark[:4] for mark in TASKS["ner"].marks(gold)] == [
        ("span", 0, 3, ("PERSON",)),
        ("outside", 4, 7, ()),
        ("outside", 11, 16, ()),
    ]


def test_an_untyped_list_only_suggests_a_span(english):
    doc, stage = english.make_doc("Ann met Bo"), TASKS["ner"].stages[0]
    marks = [[Mark("span", 0, 3, (), "list"), Mark("span", 8, 10)]]
    typed, untyped = (
        stage.encode_gold(stage.tokens([doc]), marks, stage.structure(labels)).evidence.mask[:, 0]
        for labels in (["PERSON"], [])
    )
    assert typed.tolist() == [True, True, False]
    assert untyped.tolist() == [False, True, False]


def test_a_rulers_entities_are_kept_with_their_ids(nlp):
    nlp = pickle.loads(pickle.dumps(nlp))
    patterns = [{"label": "ROLE", "pattern": "the patient", "id": "p1"}]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    for doc in (nlp(TEXT), nlp(nlp(TEXT))):
        assert entities(doc) == [*ENTITIES, ("the patient", "ROLE")]
        assert (doc.ents[2].id_, doc.ents[2]._.entity_probability) == ("p1", 1.0)


def test_marks_and_blocked_tokens_constrain_a_second_run(nlp):
    doc = nlp(TEXT)
    Annotation(doc, "ner").reject(doc[2], "PERSON")
    doc.set_ents([], blocked=[doc[4:5]], default="unmodified")
    assert not set(ENTITIES) & set(entities(nlp(doc)))


def test_probabilities_and_names_survive_saving(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    stored = DocBin(store_user_data=True, docs=[nlp(TEXT)]).to_bytes()
    docs = [nlp(TEXT), loaded(TEXT), *DocBin().from_bytes(stored).get_docs(nlp.vocab)]
    first, *others = ([entity._.entity_probability for entity in doc.ents] for doc in docs)
    assert all(0.5 < probability < 1 for probability in first)
    assert others == [first, first]
    assert docs[0][0:2]._.entity_probability is None
    doc = next(doc for doc in notes(nlp, 400, known=0.4) if doc.spans)
    name, pipe = doc.spans["partial_ner"][0].text, loaded.get_pipe(FACTORY)
    assert (pipe.knows(name.upper()), pipe.knows("Quimby")) == (True, False)


@pytest.mark.parametrize("text", ["", " ", "\n\n", " Dr  Quimby\n\ngave 猫 "])
def test_odd_texts(nlp, text):
    assert nlp(text).text == text


def test_a_span_only_dev_set_is_drawn_from_documents_without_marks_too(english):
    docs = notes(english, 30, known=0.4)
    assert not all(doc.spans for doc in docs)
    levels = completeness(docs, "ner")
    assert len(set(levels)) == 1
    for seed in range(5):
        [dev] = split_corpus(docs, levels, "notes", {"dev": 1}, default_rng(seed))["dev"]
        assert docs[dev].spans


def test_span_marks_that_initialize_never_saw_are_warned_of(caplog):
    nlp = spacy.blank("en")
    nlp.add_pipe(FACTORY).add_label("DRUG")
    nlp.initialize()
    with caplog.at_level(logging.WARNING, "spacy"):
        for _ in range(2):
            nlp.update(toy.as_examples(nlp, notes(nlp, 5, labels=["DRUG"])))
    assert caplog.text.count("nlp.initialize saw none") == 1


def test_a_corrected_label_does_not_spread_over_the_others():
    nlp = spacy.blank("en")
    patterns = [{"label": "CITY", "pattern": city} for city in ("Rome", "Oslo")]
    ruler = nlp.add_pipe("entity_ruler")
    nlp.add_pipe(FACTORY, config={"earlier": "feature"})
    docs = [nlp.make_doc(f"We flew to {name}") for name in ("Acme", "Ajax", "Apex", "Rome")]
    for doc in docs[:3]:
        Annotation(doc, "ner").span(doc[3], "ORG")
    nlp.config["initialize"]["components"]["entity_ruler"] = {"patterns": patterns}
    examples = toy.as_examples(nlp, docs)
    nlp.initialize(lambda: examples)
    assert ruler.labels == ("CITY",)
    for _ in range(40):
        nlp.update(examples, annotates=["entity_ruler"])
    found = [entities(nlp(f"We flew to {name}")) for name in ("Acme", "Oslo")]
    assert found == [[("Acme", "ORG")], [("Oslo", "CITY")]]


def test_the_objective_is_for_spans():
    with pytest.raises(InputError, match="for spans and relations"):
        spacy.blank("en").add_pipe(
            "partial_tagger", config={"objective": {"@misc": "spacy_partial.PositiveUnlabelled.v1"}}
        )


def test_correcting_a_stock_recogniser_keeps_its_other_labels(tmp_path):
    base = spacy.blank("en")
    base.add_pipe("ner")
    examples = []
    for doc in notes(base, 60):  # the base takes every name for a person, and knows of meals
        spans = [(s.start_char, s.end_char, "PERSON") for s in doc.spans.get("partial_ner", ())]
        spans += [(token.idx, token.idx + 5, "TIME") for token in doc if token.text == "lunch"]
        examples.append(Example.from_dict(base.make_doc(doc.text), {"entities": spans}))
    toy.train(base, examples, epochs=3).to_disk(tmp_path / "base")
    texts = [TEXT, "We gave zorbamycin after lunch ."]
    assert entities(base(texts[1])) == [("zorbamycin", "PERSON"), ("lunch", "TIME")]

    docs = notes(base, 60, known=0.7, labels=["DRUG"], seed=1)
    docs += notes(base, 3, labels=["PERSON"], seed=2)
    DocBin(docs=docs).to_disk(corpus := tmp_path / "new.spacy")
    config = generate_config([TASKS["ner"]], "en", "sparse", ["words"], base=str(tmp_path / "base"))
    (tmp_path / "config.cfg").write_text(config)
    overrides = {"paths.train": str(corpus), "paths.dev": str(corpus)}
    overrides |= {"training.batcher.batches": 15, "training.max_steps": 90}
    train(tmp_path / "config.cfg", tmp_path / "new", overrides=overrides)
    corrected = spacy.load(tmp_path / "new/model-last")
    assert [entities(corrected(text)) for text in texts] == [
        ENTITIES,
        [("zorbamycin", "DRUG"), ("lunch", "TIME")],
    ]
