import itertools
import logging
from functools import partial

import numpy as np
import pytest
import spacy
from crowd import combined, f1, findings, gold_corpus, mislabelled, together
from spacy.training import Example

from spacy_partial import Annotation, Mark
from spacy_partial.learning import trust
from spacy_partial.learning.habits import Habits
from spacy_partial.pipeline.consensus import consensus, judge, needs_combining
from spacy_partial.pipeline.trials import text_trials
from spacy_partial.problems.problem import Vectors
from spacy_partial.tasks import get_task
from spacy_partial.workflows.combining.reliability import reliability

NER = get_task("ner")


@pytest.fixture(scope="module")
def chunks(english):
    return gold_corpus(english, "chunk", 15)


@pytest.fixture
def no_text(monkeypatch):
    """The toy text is so regular that its model would hide a failure to weigh the sources."""
    monkeypatch.setattr(trust, "FEWEST_VARIABLES", 10**9)


def test_trust_beats_the_vote_and_ranks_the_sources(chunks, no_text):
    task, docs, gold = chunks
    rates = {"good": 0.03, "fair": 0.3, "poor": 0.5, "bad": 0.6}
    marks = together(
        *(mislabelled(gold, by, rate, k) for k, (by, rate) in enumerate(rates.items()))
    )
    assert (
        f1(combined(task, docs, marks), gold) > f1(combined(task, docs, marks, True), gold) + 0.03
    )
    [verdicts] = judge(task, docs, marks, partial(text_trials, task, "en", None))
    for name, estimates in reliability(verdicts, marks).items():
        assert estimates["precision"] == pytest.approx(1 - rates[name], abs=0.12)


def test_copies_share_one_vote(chunks, no_text):
    task, docs, gold = chunks
    honest = [mislabelled(gold, by, 0.15, k) for k, by in enumerate("ab")]
    copies = [mislabelled(gold, by, 0.6, 9) for by in "wxyz"]
    once, often = (together(*honest, *copies[:n]) for n in (1, 4))
    assert f1(combined(task, docs, often, True), gold) < 0.5
    assert f1(combined(task, docs, often), gold) > f1(combined(task, docs, once), gold) - 0.03


def test_the_text_settles_what_two_sources_dispute(chunks):
    task, docs, gold = chunks
    marks = together(*(mislabelled(gold, by, 0.25, k) for k, by in enumerate("ab")))
    assert (
        f1(combined(task, docs, marks, True), gold)
        < 0.85
        < 0.93
        < f1(combined(task, docs, marks), gold)
    )


@pytest.mark.parametrize(("source", "is_overruled"), [("list", True), ("person", False)])
def test_an_encoder_overrules_an_erratic_lone_list(chunks, monkeypatch, source, is_overruled):
    task, docs, gold = chunks
    lessons, held_out = [], trust._held_out_scores
    monkeypatch.setattr(trust, "_held_out_scores", lambda *a: lessons.append(a[2]) or held_out(*a))

    def with_vectors(*arguments):
        problem, fit = text_trials(task, "en", None, *arguments)
        vectors = Vectors(np.zeros((1, 1)), np.zeros((len(problem), 1), dtype=int))
        object.__setattr__(problem, "inputs", problem.inputs._replace(vectors=vectors))
        return problem, fit

    marks = mislabelled(gold, "x", 0.35, 0, source)
    [verdicts] = judge(task, docs, marks, with_vectors)
    assert len(lessons) == 1 + is_overruled
    assert f1(verdicts.found, gold) > (0.9 if is_overruled else f1(marks, gold) - 0.01)


@pytest.mark.parametrize("name", ["srl", "temporal"])
def test_links_are_combined_stage_by_stage(english, name, no_text):
    task, docs, gold = gold_corpus(english, name, 50)
    sources = [mislabelled(gold, by, 0.2, k) for k, by in enumerate("abcde")]
    agreed = combined(task, docs, together(*sources))
    # A relation comes back from its earlier event, whichever way it was marked.
    gold, first = (
        combined(task, docs, each, True) for each in (mislabelled(gold, "a", 0, 0), sources[0])
    )
    assert f1(first, gold) + 0.05 < f1(agreed, gold) > 0.9
    for doc, marks in zip(docs, agreed):
        Annotation(doc, name).add(marks)
        assert all(mark.by is None and 0.5 <= mark.probability <= 1 for mark in marks)


def test_the_probabilities_are_those_of_enumeration(english, monkeypatch):
    marks = [Mark("span", 0, 3, ("X",), by="a"), Mark("span", 2, 5, ("X",), by="b")]
    marks += [Mark("complete", 0, 5, by=by) for by in "ab"]
    last = {}
    for owner, name in ((trust, "_prior"), (Habits, "log_likelihoods")):
        function = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, f=function, n=name: last.update({n: f(*a)}) or last[n]
        )
    [verdicts] = judge(NER, [english("a b c")], [marks], pytest.fail)
    tags, prior = verdicts.poll.problem.structure, last["_prior"]
    values, expected = prior.labels + last["log_likelihoods"], np.zeros((3, 5))
    for a, b, c in itertools.product(range(5), repeat=3):
        if tags.first[a] and tags.legal[a, b] and tags.legal[b, c] and tags.last[c]:
            score = values[range(3), [a, b, c]].sum() + prior.transitions[[a, b], [b, c]].sum()
            expected[range(3), [a, b, c]] += np.exp(score)
    assert verdicts.chances == pytest.approx(expected / expected[0].sum())


@pytest.mark.parametrize("vote", [True, False])
def test_silence_is_a_vote_only_in_what_was_seen_in_full(english, vote):
    docs, span = [english("Ada met Bob")], Mark("span", 0, 3, ("PER",), by="a")
    silent = [Mark("span", 8, 11, ("PER",), by=by) for by in "bcd"]
    assert [m[:3] for m in combined(NER, docs, [[span, *silent]], vote)[0]] == [
        span[:3],
        silent[0][:3],
    ]
    complete = [Mark("complete", 0, 11, by=by) for by in "bcd"]
    assert findings(combined(NER, docs, [[span, *silent, *complete]], vote)) == findings([silent])


def test_a_sure_mark_stands_and_speaks_for_the_same_mistake_elsewhere(english):
    docs = [english(f"rats ate {word}") for word in ("lead", "zinc", "lead")]
    said = [Mark("span", 0, 4, ("X",)), Mark("span", 9, 13, ("X",)), Mark("complete", 0, 13)]
    marks = [[m._replace(source="model", by="llm") for m in said] for _ in docs]
    assert len(findings(combined(NER, docs, marks))) == 6
    marks[0].append(Mark("outside", 0, 4))
    agreed = combined(NER, docs, marks)
    assert findings(agreed) == findings([said[1:]] * 3)
    assert Mark("outside", 0, 4, probability=1.0) in agreed[0]


def test_a_word_within_a_checked_span_sets_no_precedent(english):
    docs = [english(text) for text in ["a - b", *["c - d"] * 5]]
    marks = [[Mark("complete", 0, 5, source="model", by="llm")] for _ in docs]
    for given in marks[1:]:
        given += [Mark("span", k, k + 1, ("X",), "model", by="llm") for k in (0, 4)]
    marks[0].append(Mark("span", 0, 5, ("X",)))
    assert findings(combined(NER, docs, marks)) == findings(marks)


def test_a_random_source_is_not_believed_where_the_others_are_silent(chunks, no_text):
    task, docs, gold = chunks
    rng, marks = np.random.default_rng(0), []
    for doc, given in zip(docs, gold):
        listed = [
            m._replace(source="list", by=by) for m in given if m.labels == ("VP",) for by in "ab"
        ]
        guesses = [Mark("span", t.idx, t.idx + len(t), ("PP",)) for t in doc if rng.random() < 0.3]
        marks.append([*listed, *(m._replace(by="x") for m in [*guesses, *given[-1:]])])
    assert {mark.labels for _, mark in findings(combined(task, docs, marks))} == {("VP",)}


def test_checked_text_overrules_a_lone_source_that_fails_it(chunks, monkeypatch):
    task, docs, gold = chunks
    swapped = {("NP",): ("VP",), ("VP",): ("NP",)}
    monkeypatch.setattr(trust, "_ENOUGH_CHECKS", 20)
    # Chunks cover nearly all tokens, so only one label is kept, to leave running text around it.
    gold = [[m for m in given if m.labels in ((), ("VP",))] for given in gold]
    marks = [
        [m._replace(labels=swapped.get(m.labels, ()), source="model", by="llm") for m in given]
        for given in gold
    ]
    checked = [given if k < 10 else [] for k, given in enumerate(gold)]
    assert f1(combined(task, docs, together(marks, checked))[10:], gold[10:]) > 0.9


def test_lists_that_each_know_a_part_do_not_outvote_one_another(chunks, no_text):
    task, docs, gold = chunks
    parts = [
        [
            [m._replace(source="list", by=label) for m in given if m.labels in ((), (label,))]
            for given in gold
        ]
        for label in ("NP", "VP", "PP")
    ]
    assert f1(combined(task, docs, together(*parts)), together(*parts)) > 0.95


def test_one_named_person_still_beats_a_list_with_no_name():
    ann, listed = Mark("span", 0, 3, ("A",), by="ann"), Mark("span", 0, 3, ("B",), "list")
    assert not needs_combining([[ann, listed], [ann._replace(by="bob")], [listed._replace(by="x")]])
    assert needs_combining([[ann, listed._replace(by="x")]])
    assert needs_combining([[Mark("complete", 0, 3, source="model", by="llm")]])


def test_training_combines_and_says_so(chunks, caplog):
    _, docs, gold = chunks
    nlp, examples = spacy.blank("en"), []
    for doc, marks in zip(
        docs, together(*(mislabelled(gold, b, 0.25, k) for k, b in enumerate("abc")))
    ):
        examples.append(Example(doc.copy(), Annotation(doc.copy(), "chunk").add(marks).doc))
    pipe = nlp.add_pipe("partial_chunker")
    with caplog.at_level(logging.WARNING, "spacy"):
        nlp.initialize(lambda: examples[:12])
    assert "The marks by a, b, c may be wrong, so training combines" in caplog.text
    for example in examples * 2:  # the last three take a vote
        nlp.update([example])
    assert f1(pipe.predict(docs), gold) > 0.9


@pytest.mark.parametrize("chosen", ["doubt", None])
def test_the_consensus_of_answers_is_an_answer(english, chosen):
    name = Mark("span", 0, 4, ("PER",), by="ann", chosen="doubt")
    marks = [[name, name._replace(by="bo", chosen=chosen)]]
    [[agreed]] = consensus(marks, judge(NER, [english("Ines sailed")], marks, None))
    assert (agreed[:4], agreed.chosen) == (name[:4], chosen)
