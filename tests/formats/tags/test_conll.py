import random
from itertools import product

import numpy as np
import pytest
from formats.helpers import read, said

from spacy_partial.errors import InputError
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS

CHUNK = TASKS["chunk"]
CLEAN = "The\tB-NP\ncafé\tI-NP\nshut\t_\n\n#news\tB-NP\n,\tO\n"
MEANING = [
    [("tag", "The", "B-NP"), ("tag", "café", "I-NP")],
    [("span", "#news", "NP"), ("complete", "#news ,", "")],
]


def conll(folder, content, **options):
    return read(folder, {"a.conll": content}, **options)


def rows(tags):
    return "".join(f"w{k} {tag}\n" for k, tag in enumerate(tags.split()))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\t", " "),
        CLEAN.replace("\t", "   "),
        CLEAN.replace("\t", " \t "),
        CLEAN.replace("\t", ";"),
        CLEAN.replace(",", '","').replace("\t", ",").replace("\n\n", "\n,\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("\n\n", "\n \n\n\t\n"),
        CLEAN.replace("B-", "b-").replace("O", "o"),
        CLEAN.replace("I-NP", "I-np"),
        CLEAN.replace("B-", "B_"),
        CLEAN.replace("_", "?"),
        CLEAN.replace("_", "-"),
        CLEAN.replace("_", ""),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "-DOCSTART-\tO\n\n" + CLEAN,
        "# text = The café shut\n" + CLEAN,
        "Spring batch\n\nWord\tLabel\n" + CLEAN,
        "Spring batch\t\nTokens\tNER_tags\n" + CLEAN,
        '"The"\t"B-NP"\n"café"\t"I-NP"\n"shut"\t"_"\n\n"#news"\t"B-NP"\n","\t"O"\n',
    ],
)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, content):
    assert [said(doc) for doc in conll(tmp_path, content)[0]] == MEANING


def test_another_encoding_is_an_option(tmp_path):
    with pytest.raises(InputError, match=r"a.conll:2: this is not utf-8.*--encoding"):
        conll(tmp_path, CLEAN.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        docs, _ = conll(tmp_path, CLEAN.encode(encoding), encoding=encoding)
        assert [said(doc) for doc in docs] == MEANING


def test_tab_separated_words_keep_spaces_and_quotes(tmp_path):
    [doc], _ = conll(tmp_path, '"\tO\nNew York\tB-NP\n""""\tO\n#\tO\n')
    assert [token.text for token in doc] == ['"', "New York", '"', "#"]


def test_columns(tmp_path):
    [doc], _ = conll(tmp_path, "The\t\tB-NP\ncrew\tNN\tI-NP\n")
    assert [token.tag_ for token in doc] == ["", "NN"]
    numbered = "1 The B-NP -\n2 old I-NP -\n3 crew I-NP -\n"
    with pytest.raises(InputError, match="first column holds numbers"):
        conll(tmp_path, numbered)
    [doc], _ = conll(tmp_path, numbered, columns="_,Word,label,_")
    assert said(doc)[0] == ("span", "The old crew", "NP")
    assert not doc.has_annotation("TAG")


def test_docstart_lines_make_documents(tmp_path):
    docs, _ = conll(tmp_path, "-DOCSTART- O\n\na I-NP\n\nb I-NP\n\n-DOCSTART- O\nc O\nd O")
    assert [[s.text for s in doc.sents] for doc in docs] == [["a", "b"], ["c d"]]
    assert [text for kind, text, _ in said(docs[0]) if kind == "span"] == ["a", "b"]


def test_what_is_skipped_is_counted(tmp_path):
    _, notes = conll(tmp_path, "#lonely\na\tB-NP\nb\t\n")
    assert "Comment lines skipped: 1" in notes
    assert "Empty labels, read as unknown: 1" in notes


def test_a_set_of_inside_tags_may_open_a_span(tmp_path):
    [doc], _ = conll(tmp_path, rows("B-NP O I-NP,I-VP O"))
    assert ("tag", "w2", "B-NP|B-VP") in said(doc)


@pytest.mark.parametrize(
    ("unmarked", "complete"),
    [(None, [1, 1]), ("outside", [1, 1]), ("submitted", [1, 0]), ("unknown", [0, 0])],
)
def test_unmarked_says_what_o_means(tmp_path, unmarked, complete):
    docs, _ = conll(tmp_path, "a B-NP\nb O\n\nc O\n", unmarked=unmarked)
    region = [[("complete", "a b", "")], [("complete", "c", "")]]
    assert said(docs[0]) == [("span", "a", "NP"), *region[0] * complete[0]]
    assert said(docs[1]) == region[1] * complete[1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a B-NP\nb\nc O\n", {}, r"a.conll:2: 'b' does not have the file's 2 columns"),
        ("a O\nNew York B-NP\nc O\n", {}, r"a.conll:2: .*by tabs if words hold spaces"),
        ("a O\nb NP\nc B-NP\n", {}, r"a.conll:2: 'NP', on the word 'b', is in no known"),
        ("a O\nb B-NP|\n", {}, r"a.conll:2: 'B-NP\|'"),
        (rows("U-NP B-NP O"), {}, r"a.conll:3: 'O' cannot follow 'B-NP'"),
        (rows("U-NP B-NP"), {}, r"a.conll:2: 'B-NP' cannot end a sentence"),
        (rows("E-NP"), {}, r"a.conll:1: 'E-NP' cannot begin a sentence"),
        ("a B-NP\n\nb I-NP\n\nc O\n", {}, r"a.conll:3: an empty line follows every token"),
        ("Spring batch\t\n\n" + CLEAN, {}, "a.conll:1: 'Spring batch' has no label.*title"),
        ("", {}, "holds no annotation"),
        (rows("_ _"), {}, "holds no annotation"),
        (CLEAN, {"columns": "word,pos"}, "--columns is 'word,pos'"),
        (rows("O O"), {"task": "srl"}, r"a.conll is read as conll, which holds no srl.*props"),
        (CLEAN, {"task": "temporal"}, "Give --task chunk"),
    ],
)
def test_bad_input(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        conll(tmp_path, content, **options)


def segmentations(length, start=0):
    """Every list of spans (start, end, label) over this many tokens."""
    if start == length:
        yield []
        return
    yield from segmentations(length, start + 1)
    for end, label in product(range(start + 1, length + 1), "XY"):
        yield from ([(start, end, label), *rest] for rest in segmentations(length, end))


def tags_of(spans, length, scheme):
    tags = ["O"] * length
    for start, end, label in spans:
        touches = any(other[1:] == (start, label) for other in spans)
        single, first, last = {"IOB2": "BBI", "BILUO": "UBL", "BIOES": "SBE"}.get(
            scheme, "BBI" if touches else "III"
        )
        prefixes = single if end - start == 1 else first + "I" * (end - start - 2) + last
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


@pytest.mark.parametrize("hidden", [0, 0.4])
@pytest.mark.parametrize("scheme", ["IOB1", "IOB2", "BILUO", "BIOES"])
def test_schemes_allow_the_spans_that_could_have_been_written_so(tmp_path, scheme, hidden):
    rng, length = random.Random(0), 5
    candidates = [(spans, tags_of(spans, length, scheme)) for spans in segmentations(length)]
    written = [
        ["_" if rng.random() < hidden else tag for tag in tags]
        for _, tags in rng.sample(candidates, 150)
    ]
    docs, _ = conll(tmp_path, "\n".join(rows(" ".join(tags)) for tags in written))
    marks = [CHUNK.marks(doc) for doc in docs]
    problem = encode_corpus(CHUNK.stages[0], docs, marks)
    structure = problem.structure
    possible = structure.possible(problem.evidence).reshape(len(docs), length, -1)
    for tags, doc_marks, found in zip(written, marks, possible, strict=True):
        fitting = [s for s, full in candidates if all(a in ("_", b) for a, b in zip(tags, full))]
        expected = np.zeros_like(found)
        for spans in fitting:
            expected[range(length), [structure.index[t] for t in tags_of(spans, 5, "BILUO")]] = 1
        assert (found >= expected).all(), tags
        # What an IOB1 tag implies for an unknown token before it is not kept.
        assert (found == expected).all() or (hidden and scheme == "IOB1"), tags
        if not hidden:
            spans = [
                (m.start // 3, m.end // 3 + 1, *m.labels) for m in doc_marks if m.kind == "span"
            ]
            assert [spans] == fitting


def test_a_long_file_without_empty_lines_is_one_document(tmp_path):
    [doc], _ = conll(tmp_path, "a B-NP\nb I-NP\nc O\nd O\n" * 25_000)
    assert (len(doc), len(CHUNK.marks(doc))) == (100_000, 25_001)


SPANS_ONLY = "_ B-X I-X _ B-Y _ B-X B-Y " * 5


def test_a_file_that_tags_only_spans_gives_whole_spans(tmp_path):
    [doc], notes = conll(tmp_path, rows(SPANS_ONLY), task="ner")
    marks = said(doc, "ner")
    assert marks[:2] == [("span", "w1 w2", "X"), ("span", "w4", "Y")]
    assert [kind for kind, _, _ in marks] == ["span"] * 20
    assert "read as a whole span" in notes


@pytest.mark.parametrize(
    "tags", [SPANS_ONLY + "O", SPANS_ONLY + "_ I-X", SPANS_ONLY + "B-X|B-Y", SPANS_ONLY[:-4]]
)
def test_any_sign_of_hidden_tags_leaves_the_ends_of_spans_open(tmp_path, tags):
    [doc], notes = conll(tmp_path, rows(tags), task="ner")
    assert said(doc, "ner")[:2] == [("tag", "w1", "B-X"), ("tag", "w2", "I-X")]
    assert "whole span" not in notes
