import json

import pytest
from formats.helpers import NLP, ROWED, SANG, TEXT, read, said
from spacy.tokens import Doc

from spacy_partial.errors import InputError
from spacy_partial.formats import base, read_corpus, write_corpora
from spacy_partial.tasks import TASKS


def mark(kind, start, end, **more):
    return {"kind": kind, "start": start, "end": end, **more}


EVERY_MARK = {
    "chunk": [
        {"start": 0, "end": 8, "label": "NP"},
        {"start": 9, "end": 14, "label": "NP|VP", "source": "model", "probability": 0.25},
        {"start": 16, "end": 18},
        {
            "kind": "either",
            "options": [{"start": 15, "end": 19, "label": "ADVP"}, {"start": 15, "end": 23}],
            "source": "list",
            "probability": 0.5,
        },
        mark("reject", 20, 28, label="VP"),
        mark("outside", 20, 23),
        mark("complete", 0, 14, label="NP"),
        mark("tag", 24, 28, label="B-VP|O"),
    ],
    "srl": [
        mark("predicate", *ROWED, label="row.01"),
        mark("role", 0, 8, label="ARG0|ARG1", link=ROWED),
        mark("role", 0, 8, link=SANG),
        mark("reject", 15, 19, label="ARG1", link=ROWED),
        mark("reject", 4, 8),
        mark("outside", 20, 23, link=ROWED),
        mark("complete", 0, 28, link=SANG),
        mark("complete", 0, 28),
    ],
    "temporal": [
        mark("event", *ROWED),
        mark("relation", *SANG, label="AFTER|VAGUE", link=ROWED),
        mark("reject", 4, 8),
        mark("outside", 0, 3),
        mark("complete", 0, 28),
    ],
}


def jsonl(folder, *records, **options):
    return read(folder, {"a.jsonl": list(records)}, **options)[0]


def through(folder, docs, *suffixes):
    for suffix in suffixes:
        assert write_corpora({folder / f"out{suffix}": docs}) == []
        docs = read_corpus(folder / f"out{suffix}", NLP)
    return docs


def test_every_mark_survives_both_formats(tmp_path):
    record = {"text": TEXT, "meta": {"id": 7, "by": ["x"], "raw_tokens": True}, **EVERY_MARK}
    through(tmp_path, jsonl(tmp_path, record), ".spacy", ".jsonl", ".spacy", ".jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_text())
    assert written == {**record, "version": 3, "tokens": TEXT.split()}


@pytest.mark.parametrize(
    "text", ["", " ", "\n", "a", "a b", "a b ", " a", "a  b", "a   b \n", "a \n b", "a\u2028b, 😀"]
)
def test_text_and_tokens_survive(tmp_path, text):
    [doc] = through(tmp_path, [NLP(text)], ".jsonl", ".spacy")
    assert (doc.text, [t.text for t in doc]) == (text, [t.text for t in NLP(text)])


def test_token_attributes_survive(tmp_path):
    parsed = Doc(
        NLP.vocab,
        words=["Ann", "sang", "."],
        spaces=[True, False, False],
        tags=["NNP", "VBD", ""],
        pos=["PROPN", "VERB", "PUNCT"],
        lemmas=["Ann", "sing", "."],
        morphs=["Number=Sing", "Tense=Past", ""],
        heads=[1, 1, 1],
        deps=["nsubj", "ROOT", "punct"],
        ents=["B-PER", "O", None],
    )
    # Without its one sentence, a full stop inside would divide this Doc.
    given = Doc(NLP.vocab, words=["St", ".", "Ives"], sent_starts=[True, False, False])
    copies = through(tmp_path, [parsed, given], ".jsonl", ".spacy")
    assert [doc.to_json() for doc in copies] == [parsed.to_json(), given.to_json()]
    assert [token.ent_iob_ for token in copies[0]] == ["B", "O", ""]
    assert [doc.has_unknown_spaces for doc in copies] == [False, True]


def test_whitespace_need_not_be_listed(tmp_path):
    [doc] = jsonl(tmp_path, {"text": " a  b\nc ", "tokens": ["a", "b", "c"]})
    assert [token.text_with_ws for token in doc] == [" ", "a ", " ", "b", "\n", "c "]


def test_ordinary_gold_becomes_marks_and_the_rest_is_named(tmp_path):
    doc = NLP(TEXT)
    doc.spans["chunks"] = [doc.char_span(0, 8, "NP")]
    doc.spans["sc"], doc.cats = [doc[:1]], {"sea": 1.0}
    [note] = write_corpora({tmp_path / "a.jsonl": [doc]})
    assert "spans['sc'], cats only a .spacy file would keep: 1" in note
    [copy] = read_corpus(tmp_path / "a.jsonl", NLP)
    assert said(copy) == [("span", "The crew", "NP"), ("complete", TEXT, "")]


@pytest.mark.parametrize(
    "entry",
    [
        [0, 8, "NP"],
        [0.0, 8.0, "NP"],
        ["0", "8", " NP "],
        mark("Span", 0, 8, label=["NP"], text="The crew", link=None, source="Person"),
    ],
)
def test_spellings_of_a_mark(tmp_path, entry):
    line = json.dumps({"id": 3, "text": TEXT, "chunk": [entry], "tags": None, "srl": None})
    [doc], _ = read(tmp_path, {"a.JSONL": f"\ufeff\r\n{line}\r\n \r\n"})
    assert said(doc) == [("span", "The crew", "NP")]
    assert doc.user_data["meta"] == {"id": 3, "raw_tokens": True}


def test_a_link_makes_a_role_or_a_relation(tmp_path):
    entries = [{"start": 9, "end": 14}, {"start": 24, "end": 28, "link": ROWED}]
    [doc] = jsonl(tmp_path, {"text": TEXT, "srl": entries, "temporal": entries})
    kinds = [m.kind for task in TASKS.values() for m in task.marks(doc)]
    assert kinds == ["predicate", "role", "event", "relation"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{'text': 'a'}", "is not JSON"),
        ("[1]", "Give an object for each line"),
        ('{"text": "a", "text": "b"}', "'text' stands twice"),
        ('{"text": "\\ud83d"}', "surrogate"),
        pytest.param('{"id": ' + "1" * 5000 + "}", "thousands of digits", id="digits"),
        ({"text": None, "Text": "a"}, "no text among the keys"),
        ({"version": 4}, "Upgrade"),
        ({"spans": []}, "Unknown key 'spans'"),
        ({"Chunk": "NP"}, "Unknown key 'Chunk'"),
        ({"chunk": [[0, 99, "NP"]]}, "end <= 28"),
        ({"chunk": [[0.5, 3, "NP"]]}, "whole number for start"),
        ({"chunk": [mark("span", 0, 3, type="NP")]}, "the key 'type'"),
        ({"chunk": [mark("span", 0, 4, text="The")]}, "cover 'The '"),
        ({"chunk": [mark("span", 0, 3, probability=True)]}, "for probability"),
        ({"chunk": [mark("role", 0, 3)]}, "no mark 'role'"),
        ({"chunk": [{"start": 0, "end": 3, "link": ROWED}]}, "takes no link"),
        ({"chunk": [{"options": [[0, 3, "A"], {"source": "list"}]}]}, "plain span"),
        ({"srl": [mark("role", 0, 3, link=[9])]}, r"Give \[start, end\]"),
        ({"tags": ["DT"]}, "Give the tokens too"),
        ({"tokens": ["The", "crow"]}, "'crew rowed .* where they have 'crow'"),
        ({"tokens": ["The"]}, "where they end"),
        ({"text": "a", "tokens": ["", "a"]}, "Token 0 is empty"),
        ({"tokens": TEXT.split(), "sentences": [0, 20]}, "first token index"),
        ({"tokens": TEXT.split(), "tags": ["DT"]}, "tags has 1 entries"),
        ({"tokens": TEXT.split(), "lemmas": [1] * 6}, "a string for each of the lemmas"),
        ({"tokens": TEXT.split(), "pos": ["DT"] * 6}, "not spaCy's"),
        ({"text": "a\nb", "tokens": ["a", "b"], "tags": ["A", "B"]}, "must be a token too"),
    ],
)
def test_bad_lines(tmp_path, line, message):
    line = line if isinstance(line, str) else json.dumps({"text": TEXT, **line})
    with pytest.raises(InputError, match=f"a.jsonl:2: .*{message}"):
        read(tmp_path, {"a.jsonl": '{"text": "fine"}\n' + line})


@pytest.mark.parametrize(
    ("format", "content"), [("jsonl", [{"text": TEXT}]), ("text", TEXT), ("conll", "word O\n" * 6)]
)
def test_the_limit_on_a_document(tmp_path, monkeypatch, format, content):
    monkeypatch.setattr(base, "MAX_CHARACTERS", 20)
    with pytest.raises(InputError, match=r"a:1: .*the limit is 20"):
        read(tmp_path, {"a": content}, format)


def test_files_are_written_all_or_none(tmp_path):
    docs = jsonl(tmp_path, {"text": TEXT, "id": 10**30})
    (tmp_path / "old.jsonl").write_text("old")
    with pytest.raises(InputError, match=r"a.jsonl:1 .*in quotes"):
        write_corpora({tmp_path / "old.jsonl": docs, tmp_path / "new.spacy": docs})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "old.jsonl"]
    assert (tmp_path / "old.jsonl").read_text() == "old"
