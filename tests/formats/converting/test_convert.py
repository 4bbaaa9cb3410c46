from pathlib import Path

import pytest
from formats.helpers import NLP, ROWED, SANG, TEXT, read, said

from spacy_partial.errors import InputError
from spacy_partial.formats import Reading, convert
from spacy_partial.formats.contradictions import remove_contradictions
from spacy_partial.formats.native import docbin
from spacy_partial.formats.summary import check_and_describe
from spacy_partial.tasks import TASKS

CREW, COMPLETE = [0, 8, "NP"], {"kind": "complete"}


def records(*marks, task="chunk", **more):
    return [{"text": TEXT, task: list(marks), **more}]


def linked(start, end, label, link):
    return {"start": start, "end": end, "label": label, "link": link}


def gold():
    doc = NLP(TEXT)
    doc.spans["chunks"] = [doc.char_span(*CREW)]
    return doc


def test_text_is_a_document_a_line_or_a_file_in_a_folder(tmp_path):
    docs, _ = read(tmp_path, {"a.txt": "\ufeffOne. \r\n\r\nTwo.\r\n"}, "text")
    assert [doc.text for doc in docs] == ["One.", "Two."]
    (tmp_path / ".hidden.txt").write_text("No.")
    (tmp_path / "notes.md").write_text("No.")
    reading = Reading(NLP)
    assert [doc.text for doc in convert([tmp_path], "TEXT", reading)] == ["One. \n\nTwo."]
    assert "Files skipped for their extension: 1" in reading.notes.lines()[0]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.txt": "a O"}, {}, "Add --format"),
        ({"a.txt": "a O"}, {"format": "xml"}, "Unknown format 'xml'"),
        ({"a.jsonl": "\n"}, {}, "holds no documents"),
        ({"a.spacy": b"junk"}, {}, "is not a DocBin"),
        ({"a.spacy": docbin.to_bytes([gold()])[:-9]}, {}, "is not a DocBin"),
        ({"a.conll": "a O".encode("utf-16-le")}, {}, "NUL characters"),
        ({"a.conll": "a O"}, {"encoding": "utf-9"}, "Unknown encoding"),
        ({"a.conll": "a O"}, {"unmarked": "no"}, "--unmarked is 'no'"),
        ({"a.conll": "a O"}, {"task": "parse"}, "Unknown task"),
        ({"a.tml": ""}, {"task": "chunk"}, "Give --task temporal"),
        ({"a.jsonl": [{"text": "a"}]}, {"unmarked": "outside"}, "Name it with --task"),
    ],
)
def test_bad_input(tmp_path, files, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files, **options)


@pytest.mark.parametrize(
    ("unmarked", "complete"),
    [(None, []), ("unknown", []), ("submitted", [0, 1]), ("outside", [0, 1, 2])],
)
def test_unmarked_in_jsonl(tmp_path, unmarked, complete):
    lines = [*records(CREW), {"text": "Seen", "chunk": []}, {"text": "Unseen"}]
    docs, notes = read(tmp_path, {"a.jsonl": lines}, unmarked=unmarked)
    assert [k for k, doc in enumerate(docs) if ("complete", doc.text, "") in said(doc)] == complete
    assert said(docs[0])[0] == ("span", "The crew", "NP")
    assert f"jsonl input: {unmarked or 'unknown'}" in notes


@pytest.mark.parametrize("unmarked", ["outside", "submitted"])
def test_unmarked_covers_arguments_and_only_the_named_task(tmp_path, unmarked):
    lines = records(CREW, srl=[linked(0, 8, "ARG0", ROWED)])
    [doc], _ = read(tmp_path, {"a.jsonl": lines}, task="srl", unmarked=unmarked)
    assert [m.link for m in TASKS["srl"].marks(doc) if m.kind == "complete"] == [None, (9, 14)]
    assert said(doc) == [("span", "The crew", "NP")]


def test_ordinary_gold_is_complete_unless_unmarked_is_unknown(tmp_path):
    files = {"a.spacy": docbin.to_bytes([gold()])}
    assert said(read(tmp_path, files)[0][0])[1:] == [("complete", TEXT, "")]
    assert said(read(tmp_path, files, unmarked="unknown")[0][0]) == [("span", "The crew", "NP")]


def test_passes_are_merged_copy_by_copy(tmp_path):
    files = {
        "a.jsonl": records(CREW) * 2,
        "b.jsonl": records(CREW, [9, 14, "VP"], srl=[[*SANG, ""]]),
    }
    docs, notes = read(tmp_path, files)
    assert [[text for _, text, _ in said(doc)] for doc in docs] == [
        ["The crew", "rowed"],
        ["The crew"],
    ]
    assert said(docs[0], "srl") == [("predicate", "sang", "")]
    assert "merged into an earlier one with their text: 1" in notes
    assert len(read(tmp_path, files, merge=False)[0]) == 3


def test_merging_keeps_the_annotated_tokens(tmp_path):
    files = {"a.jsonl": [{"text": "sea-dogs row", "id": 4}], "b.conll": "sea-dogs N B-NP\nrow V O"}
    [doc], notes = read(tmp_path, files)
    assert [(token.text, token.tag_) for token in doc] == [("sea-dogs", "N"), ("row", "V")]
    assert doc.user_data["meta"]["id"] == 4
    assert "were replaced" not in notes


def test_merging_keeps_other_annotation_or_says_so(tmp_path):
    rich = gold()
    rich.ents, rich.cats, rich.spans["sc"] = [rich.char_span(4, 8, "ORG")], {"sea": 1}, [rich[:3]]
    for token in rich:
        token.head, token.dep_, token.tag_ = rich[2], "dep", "X"
    files = {"a.jsonl": records([9, 14, "VP"]), "b.spacy": docbin.to_bytes([rich])}
    [doc], notes = read(tmp_path, files)
    assert [span.text for span in (*doc.ents, *doc.spans["sc"])] == ["crew", "The crew rowed"]
    assert (doc.cats, {(t.head.i, t.tag_) for t in doc}) == ({"sea": 1}, {(2, "X")})
    assert "were replaced" not in notes
    files["a.jsonl"] = records(CREW, tokens=TEXT.split(), tags=["Y"] * 6)
    assert (
        "whose tags were replaced by the other file's (--no-merge): 1" in read(tmp_path, files)[1]
    )


def test_complete_passes_that_disagree(tmp_path):
    files = {"a.jsonl": records(CREW, COMPLETE), "b.jsonl": records(CREW, [9, 14, "VP"], COMPLETE)}
    docs, _ = read(tmp_path, files)
    with pytest.raises(InputError, match=r"a.jsonl:1, merged with .*b.jsonl:1.*'rowed'"):
        check_and_describe(docs)
    lines = remove_contradictions(docs)
    assert "span VP on 'rowed' (9-14)" in lines[0]
    assert lines[1:] == ["Contradictions dropped: 1."]
    assert "the marks cover 5 of 6 tokens" in "\n".join(check_and_describe(docs))


def test_dropping_a_role_leaves_the_other_predicates_complete(tmp_path):
    roles = [linked(0, 8, "ARG0", ROWED), linked(0, 8, "ARG1", ROWED), linked(0, 8, "ARG0", SANG)]
    regions = [COMPLETE, {**COMPLETE, "link": ROWED}, {**COMPLETE, "link": SANG}]
    [doc], _ = read(tmp_path, {"a.jsonl": records([*ROWED, ""], *roles, *regions, task="srl")})
    remove_contradictions([doc])
    assert [(m.kind, m.start, m.end, m.link) for m in TASKS["srl"].marks(doc)] == [
        ("predicate", 9, 14, None),
        ("role", 0, 8, (24, 28)),
        ("complete", 0, 28, None),
        ("complete", 8, 28, (9, 14)),
        ("complete", 0, 28, (24, 28)),
    ]


def test_dropping_relations_does_not_deny_their_events(tmp_path):
    cycle = [linked(*ROWED, "BEFORE", SANG), linked(*SANG, "BEFORE", ROWED), COMPLETE]
    docs, _ = read(tmp_path, {"a.jsonl": records(*cycle, task="temporal")})
    assert remove_contradictions(docs)[-1] == "Contradictions dropped: 1."
    assert said(docs[0], "temporal") == [
        ("complete", "The crew ", ""),
        ("complete", " home and ", ""),
    ]


def test_a_label_from_another_document_settles_a_clash(tmp_path):
    something_else = records([0, 8, ""], {"kind": "reject", "start": 0, "end": 8, "label": "NP"})
    docs, _ = read(tmp_path, {"a.jsonl": something_else + records([9, 14, "VP"])})
    assert remove_contradictions(docs) == ["Contradictions dropped: 0."]


def test_the_summary_names_misaligned_marks_and_lookalike_labels(tmp_path):
    docs, _ = read(tmp_path, {"a.jsonl": records(CREW, [9, 12, "VP"], [15, 19, "np"])})
    summary = "\n".join(check_and_describe(docs))
    assert "chunk marks: 3 span." in summary
    assert "a.jsonl:1: span VP on 'row' (9-12)" in summary
    assert "NP and np differ only in case" in summary


def test_the_examples_in_the_docs(tmp_path):
    blocks = (
        (Path(__file__).parents[3] / "docs/reference/formats/index.md")
        .read_text("utf-8")
        .split("```")
    )
    docs, _ = read(tmp_path, {"a.conll": blocks[3], "a.jsonl": blocks[5].removeprefix("json")})
    summary = "\n".join(check_and_describe(docs))
    assert "4 documents" in summary
    assert "do not line up" not in summary
    assert said(docs[2], "srl") == [("predicate", "rowed", "row.01"), ("role", "The crew", "ARG0")]
    assert said(docs[3], "temporal") == [("relation", "rowed", "BEFORE|VAGUE")]
