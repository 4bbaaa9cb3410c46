import json
import pickle
import random
from itertools import product
from pathlib import Path

import pytest
import regex
import spacy
from pipeline.toy import as_examples, train
from pipeline.toy_words import TEXT, WORDS, blank, sentences, trained_segmenter, words
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.annotation import Mark
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

TASK = TASKS["segment"]
GRAPHEMES = [
    "👩‍👩‍👧",
    "🇯🇵",
    "👍🏽",
    "か\u3099",
    "e\u0301",
    "葛\U000e0100",
    "\u1112\u1161\u11ab",
    "1\ufe0f\u20e3",
]
SPACES = [" ", "  ", "\t", "\n", "\r\n", "\n\n", "\u3000", "\xa0", "\u2028", "\x1f"]


@pytest.fixture(scope="module")
def nlp():
    return trained_segmenter(blank())


@pytest.fixture(scope="module")
def after_stock():
    return trained_segmenter(spacy.blank("xx"))


def awkward_texts():
    rng, pieces = random.Random(0), [*GRAPHEMES, *SPACES, *WORDS, "\u0301", "\u200d", "a"]
    drawn = ["".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(400)]
    return ["", *SPACES, *GRAPHEMES, *drawn]


def run(command):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("pipeline", ["nlp", "after_stock"])
def test_it_finds_words_and_keeps_the_text_and_its_graphemes(pipeline, request):
    nlp, texts = request.getfixturevalue(pipeline), awkward_texts()
    assert words(nlp(TEXT)) == WORDS
    assert words(nlp("")) == []
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        assert doc.text == text
        edges = {0, *(match.end() for match in regex.finditer(r"\X", text))}
        assert {edge for t in doc for edge in (t.idx, t.idx + len(t))} <= edges, ascii(text)


def test_whitespace_ends_a_word(nlp):
    assert words(nlp("図書 館\n学生")) == ["図書", "館", "\n", "学生"]


def test_marks_constrain_it_and_survive(nlp):
    doc = nlp.make_doc(TEXT)
    marks = Annotation(doc, "segment").word(1, 3).boundary(5).boundary(7, False).marks
    doc.spans["mine"], doc.user_data["note"] = [doc[1:3]], 7
    doc = nlp(doc)
    starts = {token.idx for token in doc}
    assert starts >= {1, 3, 5}
    assert starts.isdisjoint({2, 7})
    assert Annotation(doc, "segment").marks == marks
    assert (doc.spans["mine"][0].text, doc.user_data["note"]) == ("生が", 7)


def test_a_rejected_word_is_not_found(nlp):
    doc = nlp.make_doc(TEXT)
    Annotation(doc, "segment").reject(doc[3:6])
    assert "図書館" not in words(nlp(doc))


@pytest.mark.parametrize(
    ("mark", "holds"),
    [
        (Mark("word", 2, 5), lambda cuts: cuts & {2, 3, 4, 5} == {2, 5}),
        (Mark("word", 3, 4), lambda cuts: cuts >= {3, 4}),
        (Mark("reject", 2, 5), lambda cuts: cuts & {2, 3, 4, 5} != {2, 5}),
        (Mark("boundary", 3, 4, ("yes",)), lambda cuts: 3 in cuts),
        (Mark("boundary", 3, 4, ("no",)), lambda cuts: 3 not in cuts),
    ],
)
def test_a_mark_says_this_and_nothing_else(nlp, mark, holds):
    doc, stage = nlp.make_doc("abcdefg"), TASK.stages[0]
    problem = encode_corpus(stage, [doc], [[mark]])
    structure = problem.structure
    for flags in product([False, True], repeat=6):
        cuts = {k + 1 for k in range(6) if flags[k]}
        opens, closes = [True, *flags], [*flags, True]
        tags = [f"{'ILBU'[2 * a + b]}-WORD" for a, b in zip(opens, closes)]
        mask = problem.evidence.mask & structure.allow([tags]).mask
        allowed = problem.evidence.with_mask(mask, problem.evidence.rules)
        assert structure.feasible(allowed)[0] == holds(cuts)


def test_it_survives_saving_pickling_and_processes(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert copy.lang == "ja"
        assert TASK.output(copy(TEXT)) == TASK.output(nlp(TEXT))
    for n_process in (1, 2):
        pairs = nlp.pipe([(TEXT, 1), ("", 2)], as_tuples=True, n_process=n_process, batch_size=1)
        (doc, first), (empty, second) = pairs
        assert (words(doc), first, words(empty), second) == (WORDS, 1, [], 2)
        assert all(0.5 < mark.probability <= 1 for mark in TASK.output(doc))


def test_later_components_train_and_run_on_its_tokens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = blank()

    def tags(sentence):
        return ["P" if word in "がを。" else "W" for word in sentence]

    docs = [
        Doc(nlp.vocab, sentence, [False] * len(sentence), tags=tags(sentence))
        for sentence in map(words, sentences(nlp))
    ]
    write_corpora({Path("a.spacy"): docs})
    run("config a.cfg --task tag,segment --lang ja")
    overrides = {"paths.train": "a.spacy", "paths.dev": "a.spacy"}
    overrides |= {"training.max_steps": 80, "training.eval_frequency": 80}
    spacy_train("a.cfg", "model", overrides=overrides)
    doc = spacy.load("model/model-best")(TEXT)
    assert (words(doc), [token.tag_ for token in doc]) == (WORDS, tags(WORDS))

    nlp.add_pipe("partial_segmenter")
    nlp.add_pipe("tagger")
    optimizer = nlp.initialize(lambda: as_examples(nlp, docs))
    for _ in range(25):
        nlp.update(as_examples(nlp, docs), sgd=optimizer, annotates=["partial_segmenter"])
    doc = nlp(TEXT)
    assert (words(doc), [token.tag_ for token in doc]) == (WORDS, tags(WORDS))


def test_it_learns_from_plain_tokens():
    nlp = blank()
    nlp.add_pipe("partial_segmenter")
    docs = sentences(nlp)
    for doc in docs:
        TASK.clear(doc)
    assert words(train(nlp, as_examples(nlp, docs))(TEXT)) == WORDS


@pytest.fixture
def folder(nlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp.to_disk("model")
    write_corpora({Path(f"{n}.spacy"): sentences(nlp, 15, seed) for seed, n in enumerate("ab", 1)})


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("name", ["masked.spacy", "masked.jsonl"])
def test_mask_leaks_no_word(nlp, name):
    run(f"mask a.spacy -o {name} --budget 0")
    docs = read_corpus(Path(name), nlp)
    assert not any(map(TASK.marks, docs))
    assert all(len(doc) == 1 for doc in docs)


@pytest.mark.usefixtures("folder")
def test_mask_fill_and_evaluate(nlp):
    run("mask a.spacy -o masked.spacy --budget 30")
    run("fill model masked.spacy -o filled.spacy")
    corpora = [read_corpus(Path(f"{name}.spacy"), nlp) for name in ("a", "masked", "filled")]
    for gold, masked, filled in zip(*corpora, strict=True):
        given, starts = TASK.marks(masked), {token.idx for token in gold}
        assert words(masked) == [gold.text]
        assert all(
            m.kind == "boundary" and (m.start in starts) == ("yes" in m.labels) for m in given
        )
        assert [m for m in TASK.marks(filled) if m.source == "person"] == given
        assert {m.start for m in TASK.marks(filled) if m.source == "model"} == starts
    for corpus, is_complete in [("a", True), ("masked", False)]:
        run(f"evaluate model {corpus}.spacy -o scores.json")
        scores = json.loads(Path("scores.json").read_text())
        assert (scores["token_acc"], scores["token_known"] == 1) == (1, is_complete)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("learner", ["marginal", "sspan"])
def test_sweep(nlp, learner):
    write_corpora({Path("c.spacy"): sentences(nlp, 10, joined=2)})
    corpora = "--initial a.spacy --pool b.spacy --test c.spacy"
    run(f"sweep {corpora} -o out --budgets 50 --repeats 1 --learner {learner}")
    runs = [json.loads(line) for line in Path("out/runs.jsonl").read_text().splitlines()]
    assert len(runs) == 2
    assert all(record["task"] == "segment" and record["f"] > 0.6 for record in runs)


@pytest.mark.usefixtures("folder")
def test_self_train():
    run("mask b.spacy -o masked.spacy --budget 30")
    run("config a.cfg --task segment --lang ja")
    config = Path("a.cfg").read_text().replace("max_steps = 1500", "max_steps = 100")
    Path("a.cfg").write_text(config.replace("eval_frequency = 500", "eval_frequency = 100"))
    run("self-train a.cfg --initial a.spacy --pool masked.spacy -o out")
    assert words(spacy.load("out/model-best")(TEXT)) == WORDS
