"""The work that all exports share, through doccano's format, which is the shortest."""

import pytest
from formats.helpers import read, said

from spacy_partial.errors import InputError
from spacy_partial.formats.summary import check_and_describe
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

TEXT = "Ada left Port Erin Bay today"  # the words start at 0, 4, 9, 14, 19 and 23
ADA, PORT, BAY = [0, 3, "PER"], [9, 18, "LOC"], [9, 22, "LOC"]


def convert(tmp_path, *passes, text=TEXT, **options):
    files = {f"{k}.jsonl": [{"text": text, "label": spans}] for k, spans in enumerate(passes)}
    [doc], notes = read(tmp_path, files, "doccano", **options)
    check_and_describe([doc])
    return doc, notes


def spans(doc):
    return [f"{text}/{labels}" for kind, text, labels in said(doc, "ner") if kind == "span"]


def tags(doc):
    """What each token may still be."""
    ner = TASKS["ner"]
    problem = encode_corpus(ner.stages[0], [doc], [ner.marks(doc)])
    structure = problem.structure
    rows = structure.possible(problem.evidence)
    return [
        "|".join(sorted({t[2:] or t for t, ok in zip(structure.labels, r) if ok})) for r in rows
    ]


def test_the_task_is_ner_unless_another_is_given(tmp_path):
    doc, notes = convert(tmp_path, [ADA])
    assert said(doc, "ner") == [("span", "Ada", "PER")]
    assert "--task ner" in notes
    assert said(convert(tmp_path, [ADA], task="chunk")[0]) == [("span", "Ada", "PER")]


@pytest.mark.parametrize(
    ("text", "offsets", "counted"),
    [
        ("🚢🚢 Ada left", [3, 6], None),
        ("🚢🚢 Ada left", [5, 8], "UTF-16 units"),
        ("🚢 saw Ada", [7, 10], "UTF-16 units"),
        ("Log\r\n\r\nAda left", [7, 10], None),
        ("Log\r\n\r\nAda left", [5, 8], "CRLF as one"),
    ],
)
def test_what_offsets_count_is_recognised(tmp_path, text, offsets, counted):
    doc, notes = convert(tmp_path, [[*offsets, "PER"]], text=text)
    assert spans(doc) == ["Ada/PER"]
    assert f"offsets count {counted}: 1" in notes if counted else "whose offsets" not in notes


def test_the_rest_of_the_file_or_a_flag_decides_an_ambiguous_text(tmp_path):
    unclear = {"text": "🚢🚢 a b c", "label": [[5, 6, "X"]]}
    clear = {"text": "🚢🚢 Ada left", "label": [[5, 8, "X"]]}
    [doc], notes = read(tmp_path, {"a.jsonl": [unclear]})
    assert (spans(doc), "see --offsets" in notes) == (["b/X"], True)
    assert spans(read(tmp_path, {"a.jsonl": [unclear, clear]})[0][0]) == ["a/X"]
    assert spans(read(tmp_path, {"a.jsonl": [unclear]}, offsets="utf-16")[0][0]) == ["a/X"]


@pytest.mark.parametrize(
    ("span", "message"),
    [([4, 7, "PER", "Ada"], "cover 'lef', but .* 'Ada'"), ([9, 99, "PER"], "no part of the text")],
)
def test_offsets_that_do_not_fit(tmp_path, span, message):
    with pytest.raises(InputError, match=f"0.jsonl:1: .*{message}"):
        convert(tmp_path, [span, PORT])
    doc, notes = convert(tmp_path, [span, PORT], drop_contradictions=True, unmarked="outside")
    assert said(doc, "ner") == [("span", "Port Erin", "LOC")]
    assert "do not fit the text: 1" in notes


def test_whitespace_is_trimmed_and_counted(tmp_path):
    doc, notes = convert(tmp_path, [[8, 19, "LOC"], [3, 4, "PER"]])
    assert spans(doc) == ["Port Erin/LOC"]
    assert "at an edge: 1" in notes
    assert "all whitespace: 1" in notes


@pytest.mark.parametrize(
    ("align", "kept"),
    [(None, ["Ada", "Port Erin"]), ("contract", ["Ad", "Port"]), ("strict", ["Ad", "Port Er"])],
)
def test_edges_inside_a_token(tmp_path, align, kept):
    doc, _ = convert(tmp_path, [[0, 2, "X"], [9, 16, "X"]], align=align)
    assert spans(doc) == [f"{text}/X" for text in kept]


def test_two_spans_in_one_token_both_stay(tmp_path):
    doc, _ = convert(tmp_path, [[0, 3, "A"], [3, 6, "B"]], text="IL2IL4 rose")
    assert spans(doc) == ["IL2/A", "IL4/B"]


def test_no_span_is_lost_or_moved_in_text_without_spaces(tmp_path):
    doc, notes = convert(tmp_path, [[0, 2, "PER"], [3, 5, "LOC"]], text="花子は奈良へ行く")
    assert spans(doc) == ["花子/PER", "奈良/LOC"]
    assert [token.text for token in doc] == ["花子", "は", "奈良", "へ行く"]
    assert "--lang" in notes


def test_the_longest_span_stays_and_the_other_is_not_outside(tmp_path):
    doc, notes = convert(tmp_path, [[4, 13, "LOC"], BAY], unmarked="outside")
    assert tags(doc) == ["O", "LOC|O", "LOC", "LOC", "LOC", "O"]
    assert "overlap a longer one (see --overlaps): 1" in notes


def test_overlaps_as_alternatives(tmp_path):
    doc, _ = convert(tmp_path, [BAY, [9, 13, "A"], [19, 22, "B"]], overlaps="either")
    options = [[TEXT[o.start : o.end] for o in m.options] for m in TASKS["ner"].marks(doc)]
    assert options == [["Port", "Port Erin Bay"], ["Port Erin Bay", "Bay"]]


def test_annotators_who_disagree(tmp_path):
    passes = [ADA, PORT], [[9, 18, "ORG"]]
    assert spans(convert(tmp_path, *passes)[0]) == ["Ada/PER", "Port Erin/LOC|ORG"]
    doc, notes = convert(tmp_path, *passes, unmarked="submitted")
    assert tags(doc) == ["O|PER", "O", "LOC|ORG", "LOC|ORG", "O", "O"]
    assert "another annotator left unmarked, whose tokens may also be O: 1" in notes


def test_a_text_that_an_annotator_never_saw_is_no_disagreement(tmp_path):
    assert tags(convert(tmp_path, [ADA], [], unmarked="submitted")[0]) == ["PER", *"OOOOO"]


def test_exports_with_their_own_labels(tmp_path):
    assert "add --own-labels" in convert(tmp_path, [ADA], [PORT], unmarked="submitted")[1]
    doc, _ = convert(tmp_path, [ADA], [PORT], unmarked="submitted", own_labels=True)
    assert tags(doc) == ["PER", "O", "LOC", "LOC", "O", "O"]


def test_a_bar_in_a_label_makes_no_set(tmp_path):
    [mark] = TASKS["ner"].marks(convert(tmp_path, [[0, 3, "A|B"]])[0])
    assert mark.labels == ("A\N{BROKEN BAR}B",)


def test_options_are_checked(tmp_path):
    with pytest.raises(InputError, match="--align is 'grow'"):
        convert(tmp_path, [ADA], align="grow")
    with pytest.raises(InputError, match="--overlaps has no effect on conll"):
        read(tmp_path, {"a.conll": "a O"}, overlaps="either")
