from functools import partial

import pytest
from formats.helpers import NLP, linked, read_with

from spacy_partial.errors import InputError
from spacy_partial.formats.base import Reading
from spacy_partial.formats.converting.convert import convert
from spacy_partial.formats.roles import props

read, said = partial(read_with, props), partial(linked, "srl")


WORDS = ["The", "crew", "tied", "up", "boats"]
PROPS = "- (A0*\n- *)\ntie (V*\n- *)\n- (?*)\n"
WITH_WORDS = "".join(f"{word} {row}\n" for word, row in zip(WORDS, PROPS.splitlines()))
FULL_2005 = """The DT (S(NP* * - - (A0*
crew NN *) (ORG*) - - *)
tied VBD (VP* * 01 tie (V*
up RP * * - - *)
boats NNS *)) * - - (?*)
"""
FULL_2012 = """#begin document (a/b); part 000
a/b 0 0 The DT (S(NP* - - - Ann * (A0* (3
a/b 0 1 crew NN *) crew - 1 Ann (ORG*) *) 3)
a/b 0 2 tied VBD (VP* tie 01 2 Ann * (V* -
a/b 0 3 up RP * - - - Ann * *) -
a/b 0 4 boats NNS *)) - - - Ann * (?*) -

#end document
"""
SKELETON = """x/blog/00/{0}.xml {1} 0 [WORD] NNS (S* - - (ARG1*)
x/blog/00/{0}.xml {1} 1 [WORD] VBP *) turn turn.01 (V*)

"""
CONLLU = """# sent_id = blog-a-0002
1 Tides tide NOUN NNS _ 2 nsubj _ _
2 turn turn VERB VBP _ 0 root _ _

# sent_id = blog-a-0001
1 Hello hello INTJ UH _ 0 root _ _
"""
ROLES = [("The crew", "A0", "tied up"), ("boats", "", "tied up")]


@pytest.mark.parametrize(
    ("content", "roleset"),
    [
        (WITH_WORDS, "tie"),
        ("\ufeff\r\n" + WITH_WORDS.replace(" ", "\t").replace("\n", "\t\r\n"), "tie"),
        ("".join(f"{i} {row}\n" for i, row in enumerate(WITH_WORDS.splitlines(), 1)), "tie"),
        ('"' + WITH_WORDS.strip().replace(" ", '"\t"').replace("\n", '"\n"') + '"', "tie"),
        (FULL_2005, "tie.01"),
        (FULL_2012, "tie.01"),
    ],
)
def test_layouts(tmp_path, content, roleset):
    (doc,), _ = read(tmp_path, content)
    assert said(doc, "predicate") == [("tied up", roleset, None)]
    assert said(doc, "role") == ROLES
    assert len(said(doc, "complete")) == 2


def test_words_with_spaces_between_tabs(tmp_path):
    (doc,), _ = read(tmp_path, "Port Ness\t-\t(A1*)\nfloods\tflood\t(V*)\n")
    assert [token.text for token in doc] == ["Port Ness", "floods"]


def test_words_file(tmp_path):
    words = tmp_path / "words"
    words.write_text("\n".join(WORDS))
    (doc,), _ = read(tmp_path, PROPS, text=words)
    assert said(doc, "role") == ROLES
    words.write_text("\n".join(WORDS[1:]))
    with pytest.raises(InputError, match=r":1: this sentence has 5 tokens.* has 4"):
        read(tmp_path, PROPS, text=words)


def test_folder_takes_the_sentences_of_the_text(tmp_path):
    folder, text = tmp_path / "roles", tmp_path / "dev.conllu"
    folder.mkdir()
    text.write_text(CONLLU)
    (folder / "a.xml.gold_skel").write_text(SKELETON.format("a", 0) + SKELETON.format("a", 1))
    (folder / "b.xml.gold_skel").write_text(SKELETON.format("b", 0))
    (folder / "list.txt").write_text("blog/00/a.xml\n")
    reading = Reading(NLP, text=text)
    (doc,) = convert([folder], "props", reading)
    assert said(doc, "role") == [("Tides", "ARG1", "turn")]
    assert doc[0].dep_ == "nsubj"
    notes = "\n".join(reading.notes.lines())
    assert "absent from --text, skipped: 1" in notes
    assert "number of tokens in --text, skipped: 1" in notes
    with pytest.raises(InputError, match="No sentence"):
        convert([folder / "b.xml.gold_skel"], "props", reading)
    (folder / "a.xml.gold_skel").unlink()
    with pytest.raises(InputError):
        convert([folder], "props", reading)


def test_nested_arguments_keep_the_inner_one(tmp_path):
    (doc,), notes = read(tmp_path, "Old - (A1(A0*)\ngulls - *)\ncry cry (V*)\n")
    assert said(doc, "role") == [("Old", "A0", "cry")]
    assert "overlap" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PROPS, "Add --text"),
        ("- - (A0*)\n01 tie (V*)\n", "Add --text"),
        ("1 - (A0*)\n2 tie (V*)\n", "Add --text"),
        (WITH_WORDS.replace("(?*)", "(A1*"), ":5: .*not closed"),
        (WITH_WORDS.replace("(A0*", "*"), ":2: .*not open"),
        (WITH_WORDS.replace("(A0*", "A0"), ":1: 'A0'.*no bracket"),
        (WITH_WORDS.replace("crew -", "crew crew"), "2 predicates and 1 columns"),
        (WITH_WORDS.replace("crew -", "crew"), ":2: .*2 columns"),
        (WITH_WORDS.replace(" ", ";"), ":1: .*spaces or tabs"),
        ("", "no sentences"),
    ],
)
def test_bad_input(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
