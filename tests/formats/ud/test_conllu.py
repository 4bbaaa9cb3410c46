import unicodedata

import pytest
from formats.helpers import marked, read

from spacy_partial.annotation.marks import BAR
from spacy_partial.errors import InputError


def tabbed(text):
    return "\n".join(x if x.startswith("#") else x.replace(" ", "\t") for x in text.split("\n"))


def plain(*rows, text=None):
    """A sentence from (word, UPOS, XPOS)."""
    lines = [f"{i}\t{w}\t_\t{u}\t{x}\t_\t_\t_\t_\t_\n" for i, (w, u, x) in enumerate(rows, 1)]
    return "".join([f"# text = {text}\n" if text else "", *lines, "\n"])


SAMPLE = tabbed("""# sent_id = s1
# text = Zoë can't row zum Ufer.
1 Zoë Zoë PROPN NE _ 4 nsubj _ _
2-3 can't _ _ _ _ _ _ _ _
2 ca can AUX MD _ 4 aux _ _
3 n't not _ RB _ 4 advmod _ _
4 row row VERB|NOUN VB _ 0 root _ _
4.1 row row VERB VB _ _ _ _ _
5-6 zum _ _ _ _ _ _ _ _
5 zu zu ADP APPR _ 7 case _ _
6 dem der DET ART _ 7 det _ _
7 Ufer Ufer THING NN _ 4 obl _ SpaceAfter=No
8 . . PUNCT . _ 4 punct _ _
""")
NO_TEXT = SAMPLE.replace("# text =", "# text_en =")


@pytest.mark.parametrize("content", [SAMPLE, NO_TEXT, "\ufeff" + SAMPLE.replace("\n", "\t\r\n")])
def test_upos(tmp_path, content):
    [doc], notes = read(tmp_path, {"a.conllu": content})
    assert doc.text == "Zoë can't row zum Ufer."
    assert marked(doc, "tag") == "Zoë/PROPN ca/AUX row/NOUN|VERB Ufer/THING ./PUNCT"
    assert [t.pos_ for t in doc] == ["PROPN", "AUX", "", "", "", "", "PUNCT"]
    assert [t.tag_ for t in doc] == ["NE", "MD", "RB", "VB", "", "NN", "."]
    assert [t.head.i for t in doc] == [3, 3, 3, 3, 5, 3, 3]
    assert (doc[1].lemma_, doc[4].dep_, doc.user_data["meta"]["id"]) == ("can", "case", "s1")
    assert all(x in notes for x in ("Empty nodes left out: 1", "no tag: 1", "marks only: 1"))


def test_a_sentence_with_no_mark_has_no_tags(tmp_path):
    content = plain(("Oars", "NOUN", "NNS")) + plain(("Row", "VERB", "_"))
    [first, second], _ = read(tmp_path, {"a.conllu": content}, column="XPOS")
    assert (marked(first, "tag"), marked(second, "tag")) == ("Oars/NNS", "")
    assert not second.has_annotation("POS")


@pytest.mark.parametrize(
    ("tags", "labels", "gold", "note"),
    [
        (["VBG|JJ", "JJ", "VBG"], "JJ|VBG", "", "read as sets"),
        (["NN|UTR|SIN", "NN", "PP"], f"NN{BAR}UTR{BAR}SIN", "NN|UTR|SIN", "read as single tags"),
    ],
)
def test_bars_in_xpos(tmp_path, tags, labels, gold, note):
    content = plain(*(("a", "X", tag) for tag in tags))
    [doc], notes = read(tmp_path, {"a.conllu": content}, column="xpos")
    assert (marked(doc, "tag").split()[0], doc[0].tag_) == (f"a/{labels}", gold)
    assert note in notes


def test_cells_that_a_spreadsheet_quoted(tmp_path):
    content = '"# text = a, """\n' + plain(("a", "X", "_"), ('","', "X", "_"), ('""""', "X", "_"))
    assert read(tmp_path, {"a.conllu": content})[0][0].text == 'a, "'


@pytest.mark.parametrize("content", [SAMPLE, NO_TEXT])
def test_words(tmp_path, content):
    [doc], _ = read(tmp_path, {"a.conllu": content}, task="segment")
    assert doc.text == "Zoë can't row zum Ufer."
    assert marked(doc, "segment") == " ".join(t.text for t in doc) == "Zoë ca n't row zum Ufer ."
    assert not doc.has_annotation("TAG")


def test_whitespace_in_the_text_and_in_words(tmp_path):
    text = "猫\u3000は  Sea Dog号"
    files = {"a.conllu": plain(*((w, "X", "_") for w in ("猫", "は", "Sea Dog", "号")), text=text)}
    [doc], notes = read(tmp_path, files, task="segment")
    assert (doc.text, marked(doc, "segment")) == (text, "猫 は Sea Dog 号")
    assert "marked as their pieces: 1" in notes
    [doc], notes = read(tmp_path, files)
    assert (doc.text, len(doc)) == ("猫 は Sea Dog号", 4)
    assert "single spaces: 1" in notes


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("VERB|NOUN", "VERB|", {}, r":7: .*'VERB\|'.*empty member"),
        ("row zum", "sail zum", {}, ":7: the word 'row' is not in its text"),
        ("row zum", "sail zum", {"task": "segment"}, ":7: the word 'row' is not in its text"),
        ("Ufer.", "Ufer. Ha", {}, ":13: .*goes on with 'Ha'"),
        ("Ufer.", "Ufer", {}, ":13: .*has ended"),
        ("= Zoë", unicodedata.normalize("NFD", "= Zoë"), {}, "another Unicode form"),
        ("5-6", "3-6", {}, ":9: .*no words 3-6"),
        ("punct\t_\t_", "punct\t_\t_\t_\tARG0", {}, ":13: .*--format up"),
        ("", "", {"column": "lemma"}, "upos or xpos"),
        ("", "", {"column": "upos", "task": "segment"}, "--column chooses tags"),
        ("", "", {"columns": "word,label"}, "--columns has no effect on conllu"),
        ("", "", {"text": "words.txt"}, "--text has no effect on conllu"),
        ("", "", {"unmarked": "outside"}, "no meaning for the task tag"),
        ("", "", {"unmarked": "submitted", "task": "segment"}, "no meaning for the task segment"),
    ],
)
def test_bad_input(tmp_path, old, new, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"a.conllu": SAMPLE.replace(old, new)}, **options)


def test_an_empty_column(tmp_path):
    with pytest.raises(InputError, match=r"no tags in its UPOS column\. Try --column xpos"):
        read(tmp_path, {"a.conllu": plain(("Oars", "_", "NNS"))})


def test_roles_are_read_or_left_out_when_the_format_is_named(tmp_path):
    files = {"a.conllu": tabbed("1 Row row VERB VB _ 0 root _ _ row.01 V\n")}
    assert marked(read(tmp_path, files, "up")[0][0], "srl").startswith("Row/row.01")
    assert "further columns are left out" in read(tmp_path, files, "conllu")[1]
