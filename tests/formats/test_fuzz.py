"""A damaged file gives a corpus or a message, and never a traceback.

FUZZ_ROUNDS=2000 makes a longer search.
"""

import copy
import json
import os
import random
import re
from contextlib import suppress

import pytest
from formats.helpers import NLP
from formats.samples import SAMPLES, TEXT, as_text

from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, blank_pipeline, convert
from spacy_partial.formats.base import Notes
from spacy_partial.formats.converting.registry import FORMATS
from spacy_partial.formats.native import jsonl
from spacy_partial.formats.terms.lists import Layout, read_terms
from spacy_partial.formats.terms.matching import TermMatcher

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
PIECES = [
    *"\t\n ,;|\"'[]{}()<>-_/#:*\\0²é🙂",
    "",
    "\n\n",
    "-1",
    "9" * 30,
    "O",
    "B-",
    "null",
    "\\ud83d",
]
VALUES = [None, True, -1, 2, 99, 1e99, "", " ", "x", "-", "\ud83d", [], {}, [[]], [None], {"a": 1}]
GRAPHEMES = blank_pipeline("xx", graphemes=True)


def damaged_text(text, rng):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        k = rng.randrange(len(parts) + 1)
        parts[k : k + rng.choice([0, 1, 1, 4])] = [rng.choice(rng.choice([PIECES, parts or [""]]))]
    return "".join(parts[: rng.choice([None] * 9 + [k])])


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(content, rng):
    """JSON mostly stays JSON, and has a value replaced or removed."""
    if isinstance(content, str) or rng.random() < 0.1:
        return damaged_text(as_text(content), rng)
    content = copy.deepcopy(content)
    holder, key = rng.choice(list(places(content)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return json.dumps(content)


def test_every_format_has_a_sample():
    # These are read by spaCy, have no syntax, or need a second input, and are tested below.
    assert FORMATS.keys() - {sample[0] for sample in SAMPLES} == {
        "spacy",
        "text",
        "propbank",
        "matres",
    }


@pytest.mark.parametrize(
    ("format", "name", "task", "content"), SAMPLES, ids=[f"{s[0]}-{s[1]}" for s in SAMPLES]
)
def test_damaged_files(tmp_path, format, name, task, content):
    def read(text, format):
        (tmp_path / name).write_text(text, "utf-8")
        reading = Reading(GRAPHEMES if task == "segment" else NLP, task)
        return jsonl.to_bytes(convert([tmp_path / name], format, reading), Notes())

    (tmp_path / "a.txt").write_text(TEXT)
    assert f'"{task}": [{{'.encode() in read(as_text(content), format)
    rng = random.Random(0)
    for _ in range(ROUNDS):
        with suppress(InputError):
            read(damaged(content, rng), rng.choice([format, format, None]))


@pytest.mark.parametrize(
    ("format", "labels", "name", "words"),
    [
        ("matres", "b\tGo\tsing\t1\t2\tBEFORE\n", "b.tml", SAMPLES[-1][3].replace('"i', '"ei')),
        (
            "propbank",
            "b.mrg 0 1 gold go.01 ----- 0:1-ARG0 1:0-rel\n",
            "b.mrg",
            "( (S (NP (NN I)) (VB go)) )",
        ),
    ],
    ids=["matres", "propbank"],
)
def test_damaged_labels_with_their_text(tmp_path, format, labels, name, words):
    def read(labels, words):
        (tmp_path / "a.txt").write_text(labels, "utf-8")
        (tmp_path / name).write_text(words, "utf-8")
        return convert([tmp_path / "a.txt"], format, Reading(NLP, text=tmp_path / name))

    assert len(read(labels, words)) == 1
    rng = random.Random(0)
    for _ in range(ROUNDS):
        with suppress(InputError):
            read(*rng.choice([(damaged(labels, rng), words), (labels, damaged(words, rng))]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'term,label\nOslo,LOC\n"Lind, Ada",PER\nre:\\d+,N\n'),
        ("a.tsv", "Oslo\tLOC\nAda Lind\tPER\nBo\tPER\n"),
        ("a.jsonl", {"label": "LOC", "pattern": [{"LOWER": {"REGEX": "oslo"}, "OP": "+"}]}),
    ],
)
def test_damaged_term_lists(tmp_path, name, content):
    def found(text, first_row=None):
        (tmp_path / name).write_text(text, "utf-8")
        terms = read_terms(tmp_path / name, "utf-8", Notes(), layout=Layout(first_row))
        return [match[:3] for match in TermMatcher(terms, NLP)(NLP(TEXT))]

    assert (14, 18, ("LOC",)) in found(as_text(content))
    rng = random.Random(0)
    for _ in range(ROUNDS):
        with suppress(InputError):
            found(damaged(content, rng), rng.choice([None, None, "header", "term", "labels"]))
