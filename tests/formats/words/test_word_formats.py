"""The segmented and kytea formats."""

import pytest
from formats.helpers import marked, read

from spacy_partial.annotation import Annotation
from spacy_partial.errors import InputError


def test_segmented(tmp_path):
    content = "\ufeff舟 が\u3000着い  た \r\n\r\n雨\tだ"
    docs, _ = read(tmp_path, {"a.txt": content}, "segmented")
    assert [doc.text for doc in docs] == ["舟が着いた", "雨だ"]
    assert marked(docs[0], "segment") == " ".join(t.text for t in docs[0]) == "舟 が 着い た"
    assert docs[1].user_data["meta"] == {"file": "a.txt", "line": 3}


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("雨/名詞 だ/助動詞", "KyTea's word/POS"),
        ("雨だ\n舟だ", "no line has whitespace"),
        ("# draft\n雨 だ", "look like comments"),
        ("雨|だ|ね\n雨 だ", "look like --format kytea"),
    ],
)
def test_doubts_about_segmented_files(tmp_path, content, note):
    assert note in read(tmp_path, {"a.txt": content}, "segmented")[1]


@pytest.mark.parametrize(
    ("line", "text", "answers"),
    [
        ("舟|が 着-い?た", "舟が着いた", {1: "yes", 3: "no"}),
        ("  舟|が \t", "舟が", {1: "yes"}),
        ("舟|が|", "舟が", {1: "yes"}),
        ("舟/名詞-一般/ふね&しゅう|着-い/動詞 ", "舟着い", {1: "yes", 2: "no"}),
        (r"\--1|\||\\", "-1|\\", {1: "no", 2: "yes", 3: "yes"}),
        (r"a-b-\ -c|\ ", "ab c ", {1: "no"}),
        ("か\u3099|き", "か\u3099き", {2: "yes"}),
    ],
)
def test_kytea(tmp_path, line, text, answers):
    [doc], notes = read(tmp_path, {"a.txt": line + "\r\n"}, "kytea")
    assert doc.text == text
    assert {m.start: m.labels[0] for m in Annotation(doc, "segment").marks} == answers
    assert doc.user_data["meta"]["raw_tokens"] is True
    assert ("/tags are left out: 2" in notes) == ("/" in line)


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("kytea", "雨|だ\n舟 が 着い た", ":2: 'い', at column 6.*--format segmented"),
        ("kytea", "雨/名詞 だ/助動詞", ":1: .*after the tag '/名詞'"),
        ("kytea", "雨||だ", r":1: '\|', at column 3"),
        ("kytea", "雨|\\", ":1: .*stripped the space"),
        ("kytea", "雨|だ-", ":1: .*unfinished"),
        ("kytea", "雨 だ", "marks no boundary"),
        ("segmented", "舟|が 着-い|た", ":1: .*--format kytea"),
        ("segmented", "1\t雨" + "\t_" * 8, ":1: .*--format conllu"),
    ],
)
def test_bad_input(tmp_path, format, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"a.txt": content}, format)
