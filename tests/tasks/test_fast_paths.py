"""Each shortcut between Docs and arrays gives what the long way gives."""

import gc
from functools import partial

import numpy as np
import pytest
import regex
import spacy
from pipeline import toy
from spacy.tokens import DocBin

from spacy_partial import InputError
from spacy_partial.features import graphemes, lexicon, words
from spacy_partial.features.tokens import Tokens
from spacy_partial.gc_tuning import collecting_rarely

NAMES = ("lower", "shape", "suffix2")


def test_a_full_lexicon_is_replaced_while_older_tokens_keep_theirs(english, monkeypatch):
    monkeypatch.setattr(lexicon, "_CAPACITY", 4)
    monkeypatch.setattr(lexicon, "_current", lexicon.Lexicon(4))
    docs = list(map(english, ["A b A", "b cc", "cc D e", "f g h i j k A", "A"]))
    for doc, tokens in zip(docs, [Tokens([doc]) for doc in docs]):
        expected = words.word_attributes([token.text for token in doc], NAMES)
        assert np.array_equal(tokens.attributes(NAMES), expected)
    assert len(lexicon._current.words) == 7


def test_words_that_share_a_guess_keep_their_own_rows(english, monkeypatch):
    monkeypatch.setattr(lexicon, "_N_GUESSES", 2)
    monkeypatch.setattr(lexicon, "_current", lexicon.Lexicon(100))
    for doc in map(english, ["A bb A ccc", "ccc D ee bb", "bb A ee D D"]):
        tokens, spellings = Tokens([doc]), [token.text for token in doc]
        assert np.array_equal(tokens.attributes(NAMES), words.word_attributes(spellings, NAMES))
        assert (tokens.ends - tokens.starts).tolist() == list(map(len, spellings))


def test_findings_are_marks_and_write_as_marks_do(chunker):
    pipe, text = chunker.get_pipe("partial_chunker"), " Mary  greeted \n the baker ."
    docs = [chunker.make_doc(each) for each in (toy.TEXT, "", text, text)]
    found = pipe.predict(docs)
    marks = list(found[2])
    assert [text[mark.start : mark.end] for mark in marks] == ["Mary", "greeted", "the baker"]
    assert (found[1], found[2], found[2][-1], found[2][1:]) == ([], marks, marks[-1], marks[1:])
    pipe.set_annotations(docs[2:], [found[2], marks])
    assert toy.outputs(docs[2]) == toy.outputs(docs[3])
    assert pipe.task.output(docs[2]) == marks


def test_chunks_are_known_as_our_own_in_either_version(chunker):
    task, doc = chunker.get_pipe("partial_chunker").task, chunker("Mary greeted the baker")
    [doc] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.Vocab())
    attrs, key = doc.spans["chunks"].attrs, "spacy_partial.predicted"
    assert task.constraints(doc) == []
    attrs[key] = [[0, 4, ["NP"]], [5, 12, ["PP"]], [13, 22, ["NP"]]]
    assert [mark.labels for mark in task.constraints(doc)] == [("VP",)]
    attrs[key] = [3]
    with pytest.raises(InputError, match="Upgrade"):
        task.constraints(doc)


def test_characters_taken_to_stand_alone_never_join():
    alone = "".join(filter(graphemes._stands_alone, map(chr, range(0x20000))))
    assert not any(map(str.isspace, alone))
    for text in (alone, alone[::-1]):
        assert len(regex.findall(r"\X", text)) == len(text)


@pytest.mark.parametrize(
    "text", ["猫が好き", "か\u3099き", "ab c", "한글각", "a\r\nb", "👩‍👩‍👧X", ""]
)
def test_graphemes_are_the_same_once_their_characters_are_known(text):
    expected = graphemes.doc_from_pieces(spacy.Vocab(), regex.findall(r"\X", text)).to_json()
    for vocab in [spacy.Vocab()] * 2 + [spacy.Vocab()]:
        doc = graphemes.GraphemeTokenizer(vocab)(text)
        assert (doc.to_json(), graphemes.Graphemes([doc]).texts()) == (expected, [text])


def test_graphemes_are_the_same_however_the_docs_were_divided(english):
    texts = ["猫が好き", "", "a b", "猫 ", " 猫", "a\n", " ", "か\u3099き", "a\0b", "ab \u3099 c"]
    tokenizer = graphemes.GraphemeTokenizer(english.vocab)
    expected = Tokens(list(map(tokenizer, texts)))
    for divide in (tokenizer, english.make_doc, partial(graphemes.doc_from_pieces, english.vocab)):
        found = graphemes.Graphemes(list(map(divide, texts)))
        assert found.texts() == texts
        for column in ("offsets", "starts", "ends", "words"):
            assert np.array_equal(getattr(found, column), getattr(expected, column))


def test_the_collector_is_left_as_it_was_found():
    before = gc.get_threshold()
    with pytest.raises(ZeroDivisionError), collecting_rarely(), collecting_rarely():
        _ = 1 / 0
    assert gc.get_threshold() == before
