"""Random corpora, exported and converted again."""

import random
from itertools import permutations

import pytest
from formats.helpers import NLP
from spacy.tokens import Doc

from spacy_partial.annotation import Annotation
from spacy_partial.formats import Reading, convert, write_corpora
from spacy_partial.formats.writing.export import TARGETS, export_corpus
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

WORDS = ["Ada", "pier", "é", "🚢", "दिल्ली", '"', "#", ",", "O", "_", "=", "\\", "1", '"a,b"']
GAPS = ["", "", "", "", " ", "\n", "\t", "\n\n", "\r\n"]
LABELS = ["PER", "Loc", "sea-route", "Å"]
OUTPUTS = {"conll": "a.conll", "label-studio": "a.json", "gliner": "a.json", "brat": "a"}
UNMARKED = {"label-studio": "submitted", "prodigy": "submitted", "doccano": "outside"}
UNMARKED["brat"] = "outside"


def random_doc(rng, number, gaps=GAPS):
    words = [f"n{number}"]  # Prodigy would join equal texts
    for _ in range(rng.randint(1, 9)):
        words += filter(None, [rng.choice(gaps), rng.choice(WORDS)])
    return Doc(NLP.vocab, words, [not word.isspace() for word in words])


def random_spans(rng, doc, overlapping):
    words, spans = [token.i for token in doc if not token.is_space], []
    for _ in range(rng.randint(0, 5)):
        first = rng.randrange(len(words))
        span = doc[words[first] : rng.choice(words[first : first + 3]) + 1]
        if overlapping or all(
            span.end <= other.start or other.end <= span.start for other in spans
        ):
            spans.append(span)
    return spans


def corpus(seed, tasks, complete):
    rng, docs = random.Random(seed), []
    for number in range(40):
        doc = random_doc(rng, number)
        spans = random_spans(rng, doc, TASKS[tasks[0]].nests)
        for span in spans:
            Annotation(doc, tasks[0]).span(span, rng.choice(LABELS))
        for task in tasks[1:]:
            for pair in permutations({(s.start, s.end): s for s in spans}.values(), 2):
                if rng.random() < 0.3:
                    Annotation(doc, task).relation(*pair, rng.choice(LABELS))
        for task in tasks if complete(rng) else ():
            Annotation(doc, task).complete()
        docs.append(doc)
    return docs


def there_and_back(docs, folder, format, tasks, **options):
    output = folder / OUTPUTS.get(format, "a.jsonl")
    write_corpora({folder / "corpus.spacy": docs})
    export_corpus(folder / "corpus.spacy", output, format, **options)
    unmarked = UNMARKED.get(format)
    return convert([output], format, Reading(NLP, ",".join(tasks), unmarked), merge=False)


def meaning(doc, tasks):
    """Offsets skip whitespace, which formats with tokens do not keep."""
    text = doc.text

    def place(*offsets):
        return tuple(len("".join(text[:offset].split())) for offset in offsets)

    return "".join(text.split()), {
        (task, mark.kind, place(mark.start, mark.end), place(*mark.link or ()), mark.labels)
        for task in tasks
        for mark in TASKS[task].marks(doc)
    }


def holds(format, tasks):
    flat_only = format == "huggingface" and tasks[0] == "span"
    return not flat_only and (TARGETS[format].relations or len(tasks) == 1)


TASK_LISTS = [("ner",), ("span",), ("ner", "relation"), ("span", "relation")]
HELD = [(format, tasks) for format in TARGETS for tasks in TASK_LISTS if holds(format, tasks)]


@pytest.mark.parametrize(("format", "tasks"), HELD, ids=str)
def test_a_complete_corpus_comes_back_whole(tmp_path, format, tasks):
    docs = corpus(1, tasks, lambda rng: True)
    back = there_and_back(docs, tmp_path, format, tasks)
    assert [meaning(doc, tasks) for doc in back] == [meaning(doc, tasks) for doc in docs]
    if format not in ("conll", "huggingface", "gliner"):
        line_end = "\n" if format == "brat" else "\r\n"
        assert [doc.text for doc in back] == [doc.text.replace("\r\n", line_end) for doc in docs]


@pytest.mark.parametrize(
    ("format", "tasks"), [x for x in HELD if x[0] in ("label-studio", "prodigy")], ids=str
)
def test_unfinished_texts_come_back_unfinished(tmp_path, format, tasks):
    docs = corpus(2, tasks, lambda rng: rng.random() < 0.5)
    for doc, back in zip(docs, there_and_back(docs, tmp_path, format, tasks), strict=True):
        ours, theirs = meaning(doc, tasks)[1], meaning(back, tasks)[1]
        assert ours <= theirs
        # Only a text that its entities fill is finished without saying so.
        spans = [mark for mark in TASKS[tasks[0]].marks(doc) if mark.kind == "span"]
        is_filled = all(any(m.start <= t.idx < m.end for m in spans) for t in doc if not t.is_space)
        assert ours == theirs or is_filled


def possible_tags(docs):
    ner = TASKS["ner"]
    problem = encode_corpus(ner.stages[0], docs, [ner.marks(doc) for doc in docs])
    return problem.structure.possible(problem.evidence)


def test_columns_keep_all_that_is_known_of_each_token(tmp_path):
    rng, docs = random.Random(3), []
    for number in range(100):
        doc = random_doc(rng, number, ["", " "])  # an empty line would end any entity
        marks, spans = Annotation(doc, "ner"), random_spans(rng, doc, False)
        for span in spans:
            marks.span(span, rng.sample(LABELS, rng.choice([0, 1, 1, 2])))
        for token in doc:
            tag = rng.choice([None, None, "O", "O", "B-PER", "B-Loc|O"])
            if tag and not token.is_space and not any(token in span for span in spans):
                marks.tag(token, tag)
        docs.append(doc)
    back = there_and_back(docs, tmp_path, "conll", ["ner"])
    assert (possible_tags(back) == possible_tags(docs)).all()
    (tmp_path / "a.conll").unlink()
    back = there_and_back(docs, tmp_path, "huggingface", ["ner"])
    assert (possible_tags(back) >= possible_tags(docs)).all()


def test_columns_keep_the_nested_spans_of_unfinished_texts(tmp_path):
    docs = corpus(4, ["span"], lambda rng: rng.random() < 0.5)
    for doc, back in zip(docs, there_and_back(docs, tmp_path, "conll", ["span"]), strict=True):
        ours, theirs = meaning(doc, ["span"])[1], meaning(back, ["span"])[1]
        assert ours <= theirs
        assert all(kind == "complete" for _, kind, *_ in theirs - ours)
