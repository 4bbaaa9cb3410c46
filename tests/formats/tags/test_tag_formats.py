"""The slashed format, and conll with --task tag."""

import pytest
from formats.helpers import marked, read

from spacy_partial.errors import InputError

COLUMNS = "Oars\tNNS\ndip\tVBP|NN\nfar\t_\n\n#\t#\n1\tCD\n"


def slashed(folder, content, **options):
    return read(folder, {"a.txt": content}, "slashed", **options)


def conll(folder, content, **options):
    return read(folder, {"a.conll": content}, task="tag", **options)


def test_slashed(tmp_path):
    content = "\ufeff1/2/CD //SYM  oar/_ dips/VBZ|NNS \r\n\r\nA + B/NN .====== or/ -/-\r\n"
    [first, second], notes = slashed(tmp_path, content)
    assert marked(first, "tag") == "1/2/CD //SYM dips/NNS|VBZ"
    assert first.has_unknown_spaces
    assert [token.text for token in second] == ["A + B", ".======", "or", "-"]
    assert (marked(second, "tag"), second.user_data["meta"]["line"]) == ("A + B/NN -/-", 3)
    assert all(x in notes for x in ("next tag: 1", "unknown tag: 1", "read as unknown: 1"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a/DT\nMy notes", ":2: 'My notes' has no tag"),
        ("a/DT wet oar", ":1: the line ends in 'wet oar'"),
        ("oar /NN", ":1: the tag '/NN' has no word"),
        ("oar/NN|", r":1: the tag set 'NN\|'.*empty member"),
        ("oar/NN|_", "empty member"),
        ("the oar/NN\n" * 3, ":1: 'the oar' has one tag for several words"),
        ("oar/_", "holds no tags"),
    ],
)
def test_bad_slashed(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        slashed(tmp_path, content)


def test_options_of_other_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match="--column has no effect on slashed"):
        slashed(tmp_path, "oar/NN", column="xpos")
    with pytest.raises(InputError, match="no meaning for the task tag"):
        conll(tmp_path, COLUMNS, unmarked="outside")


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS,
        *(COLUMNS.replace("\t", separator) for separator in (" ", ",", ";", ", ")),
        "My corpus\nWord\tPOS\n" + COLUMNS,
        "# draft\n# sent_id = 1\n" + COLUMNS,
    ],
)
def test_conll(tmp_path, content):
    docs, _ = conll(tmp_path, content)
    assert [marked(doc, "tag") for doc in docs] == ["Oars/NNS dip/NN|VBP", "#/# 1/CD"]
    assert docs[0].text == "Oars dip far "


def test_named_columns(tmp_path):
    [doc], _ = conll(tmp_path, "Oars NNS B-NP\ndip VBP B-VP\n", columns="word,tag,_")
    assert marked(doc, "tag") == "Oars/NNS dip/VBP"


def test_signs_are_tags_only_if_they_keep_to_punctuation(tmp_path):
    [doc], notes = conll(tmp_path, "Row VB\n- -\nnow ?\n? ?\n")
    assert marked(doc, "tag") == "Row/VB -/-"
    assert "? is read as unknown on all its 2 tokens" in notes
    assert "- stands on punctuation only" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Oars NNS B-NP\n", ":1: .*--columns word,tag,_"),
        ("NNS Oars\nVBP dip\n", ":1: .*--columns tag,word"),
        ("My corpus\n" + COLUMNS, ":1: 'corpus'.*title"),
        (COLUMNS + "oar\n", ":7: 'oar' does not have"),
        (COLUMNS.replace("VBP|", "|"), ":2: .*empty member"),
        ("a DT\n\nwet JJ\n\noar NN\n", "an empty line follows every token"),
    ],
)
def test_bad_conll(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        conll(tmp_path, content)
