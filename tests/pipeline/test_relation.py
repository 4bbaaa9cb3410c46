import logging

import pytest
import spacy
from pipeline.firms import PEOPLE, PLACES, RELATIONS, TEXT, relations, reports
from pipeline.toy import as_examples, train, trained
from spacy import displacy
from spacy.pipeline import EntityRuler
from spacy.tokens import DocBin, Span
from spacy.training import Example

from spacy_partial import Annotation, InputError, to_displacy

FACTORY = "partial_relation_extractor"
TASKS = ["ner", "relation"]


@pytest.fixture(scope="module")
def extractor():
    return trained(FACTORY, lambda nlp: reports(nlp, TASKS, 80))


def with_entities(nlp, text, firms=("Bank of Lima", "Zenith")):
    """As another library's recognizer would leave it."""
    names = {"PER": PEOPLE, "LOC": PLACES, "ORG": firms}
    ruler = EntityRuler(nlp)
    ruler.add_patterns([{"label": k, "pattern": name} for k in names for name in names[k]])
    return ruler(nlp.make_doc(text))


def test_it_relates_the_entities_of_any_component(extractor, tmp_path):
    extractor.to_disk(tmp_path)
    for nlp in (extractor, spacy.load(tmp_path)):
        doc = nlp(with_entities(nlp, TEXT))
        assert relations(doc) == RELATIONS
        assert doc._.relations[0].target == doc.ents[1]
        assert 0.5 < doc._.relations[0].probability <= 1
    [stored] = DocBin(docs=[doc]).get_docs(nlp.vocab)
    assert relations(stored) == RELATIONS
    hired = nlp(with_entities(nlp, "Zenith hired Ada ."))
    assert relations(hired) == [("Ada", "works_for", "Zenith")]
    assert "works_for" in displacy.render(to_displacy(hired._.relations), manual=True)


def test_it_says_when_nothing_finds_entities(extractor, caplog):
    nlp = spacy.blank("en")
    nlp.add_pipe(FACTORY).from_bytes(extractor.get_pipe(FACTORY).to_bytes())
    with caplog.at_level(logging.WARNING):
        assert relations(nlp(TEXT)) == []
    assert "No earlier component sets entities" in caplog.text


@pytest.mark.parametrize(
    ("task", "factory"), [("ner", "partial_entity_recognizer"), ("span", "partial_span_recognizer")]
)
def test_it_trains_after_our_recognizers(task, factory):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    nlp.add_pipe(FACTORY)
    train(nlp, as_examples(nlp, reports(nlp, [task, "relation"])), 3)
    assert relations(nlp(TEXT)) == RELATIONS


def test_positive_pairs_alone_suffice():
    objective = {"@misc": "spacy_partial.PositiveUnlabelled.v1", "rate": 0.3}
    nlp = trained(FACTORY, lambda nlp: reports(nlp, TASKS, 120, share=0.6), objective=objective)
    assert nlp.evaluate(as_examples(nlp, reports(nlp, TASKS, 20, 1)))["relation_f"] > 0.9


def test_constraints_are_read_from_the_data(extractor):
    observed = extractor.get_pipe(FACTORY).cfg["observed"]
    assert observed["types"] == {"married": [["PER", "PER"]], "works_for": [["PER", "ORG"]]}
    assert observed["symmetric"] == ["married"]
    assert "married" in observed["one_target"]
    assert relations(extractor(with_entities(extractor, "Oslo joined Zenith ."))) == []


def test_one_partner_holds_against_the_scores():
    def docs(nlp):
        for _ in range(20):
            doc = with_entities(nlp, "Ada joined Zenith")
            yield Annotation(doc, "relation").relation(doc[0], doc[2], "works_for").doc

    for limits, expected in [([], 2), (["works_for"], 1)]:
        nlp = trained(FACTORY, docs, one_target=limits)
        doc = with_entities(nlp, "Ada joined Zenith and Bank of Lima")
        assert len(relations(nlp(doc))) == expected
    Annotation(doc, "relation").relation(doc[0], doc[4:], "works_for")
    assert relations(nlp(doc)) == [("Ada", "works_for", "Bank of Lima")]


def test_the_window(caplog):
    def docs(nlp):
        for _ in range(10):
            doc = with_entities(nlp, "Ada is here. She joined Zenith.")
            yield Annotation(doc, "relation").relation(doc[0], doc[6], "works_for").complete().doc

    with caplog.at_level(logging.WARNING):
        narrow, wide = (trained(FACTORY, docs, window=window) for window in (1, 2))
    assert caplog.text.count("neither learned nor predicted: 10.") == 1
    text = "Ada is here. She joined Zenith."
    assert relations(narrow(with_entities(narrow, text))) == []
    assert relations(wide(with_entities(wide, text))) == [("Ada", "works_for", "Zenith")]


def test_scores_are_strict_about_types_and_also_given_for_gold_entities(extractor):
    gold = with_entities(extractor, TEXT)
    ada, bank, bruno, dara, _ = gold.ents
    Annotation(gold, "relation").relation(ada, bank, "works_for").complete()
    Annotation(gold, "relation").relation(dara, bruno, "married")
    predicted = extractor(with_entities(extractor, TEXT))
    predicted.set_ents([Span(predicted, 0, 1, "ORG")], default="unmodified")
    scores = extractor.get_pipe(FACTORY).score([Example(predicted, gold)])
    assert (scores["relation_p"], scores["relation_r"]) == (0.5, 0.5)
    assert scores["relation_given_f"] == 1


def test_pairs_grow_linearly(extractor):
    pipe = extractor.get_pipe(FACTORY)
    doc = with_entities(extractor, "Ada met " * 300)
    assert len(pipe.beliefs([doc], pipe.task.stages[0], [[]])[0]) < 300 * 40


@pytest.mark.parametrize("settings", [{"window": 0}, {"types": {"works_for": [["PER"]]}}])
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        spacy.blank("en").add_pipe(FACTORY, config=settings)
