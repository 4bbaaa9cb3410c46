"""A document's text, tokens and token attributes as JSON."""

import re
from typing import Any

from spacy.tokens import Doc, Token

from ...errors import InputError, listing, quote
from ..base import Reading, check_length
from ..json_records import expect

# Each is a keyword of `Doc`, with the attribute that it sets and a way to read that back.
_ATTRIBUTES = {
    "tags": ("TAG", lambda token: token.tag_),
    "pos": ("POS", lambda token: token.pos_),
    "lemmas": ("LEMMA", lambda token: token.lemma_),
    "morphs": ("MORPH", lambda token: str(token.morph)),
    "deps": ("DEP", lambda token: token.dep_),
    "heads": ("DEP", lambda token: token.head.i),
    "ents": ("ENT_IOB", lambda t: f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else _no_type(t)),
}
_GAP = re.compile(r"\s*")
TOKEN_KEYS = ("text", "tokens", "sentences", *_ATTRIBUTES)


def _no_type(token: Token) -> str | None:
    """A blocked token is outside too."""
    return "O" if token.ent_iob else None


def doc_from_json(record: dict[str, Any], reading: Reading) -> Doc:
    if "tokens" not in record:
        if given := [key for key in ("sentences", *_ATTRIBUTES) if key in record]:
            raise InputError(f"{given[0]} describes tokens. Give the tokens too.")
        if "text" not in record:
            raise InputError(f"There is no text among the keys {quote(list(record))}. Add one.")
        return reading.tokenize(expect(record["text"], str, "text"))

    words = [expect(word, str, "a token") for word in expect(record["tokens"], list, "tokens")]
    # spaCy's text for tokens whose spaces are unknown
    spaced = " ".join([*words, ""])
    text = expect(record.get("text", spaced), str, "text")
    check_length(len(text))
    columns: dict[str, Any] = {
        key: expect(record[key], list, key) for key in _ATTRIBUTES if key in record
    }
    for key, column in columns.items():
        if len(column) != len(words):
            raise InputError(f"{key} has {len(column)} entries. Give one for each of the tokens.")
        for value in column if key != "heads" else ():
            expect("" if value is None else value, str, f"each of the {key}")
    if not all(type(head) is int and 0 <= head < len(words) for head in columns.get("heads", ())):
        raise InputError(f"heads is {quote(columns['heads'])}. Give token indices, from 0.")
    if "sentences" in record:
        openers = {
            expect(t, int, "a sentence") for t in expect(record["sentences"], list, "sentences")
        }
        if not all(0 <= t < len(words) for t in openers):
            shown = quote(record["sentences"])
            raise InputError(f"sentences is {shown}. Give each one's first token index, from 0.")
        columns["sent_starts"] = [t == 0 or t in openers for t in range(len(words))]
    if "" in words:
        raise InputError(f"Token {words.index('')} is empty. Remove it.")
    pieces, spaces = (words, None) if text == spaced else _with_spaces(words, text)
    if columns and len(pieces) > len(words):
        raise InputError(
            f"With {listing(key for key in TOKEN_KEYS[2:] if key in record)}, any whitespace but "
            "one space after a token must be a token too. List it among the tokens."
        )
    try:
        return Doc(reading.nlp.vocab, words=pieces, spaces=spaces, **columns)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"The token attributes are not spaCy's. Correct them: {error}") from None


def _with_spaces(words: list[str], text: str) -> tuple[list[str], list[bool]]:
    """Tokens that spell the text. Whitespace that is not listed becomes a token of its own."""
    pieces: list[str] = []
    spaces: list[bool] = []
    position = 0
    for word in [*words, ""]:
        gap = _GAP.match(text, position)
        end = gap.end() if gap else position
        start = text.rfind(word, position, end + len(word))
        if word.isspace():
            start = text.find(word, position + _space_before(word, text, position), end)
        if start < 0 or (not word and end < len(text)):
            raise InputError(
                f"The tokens do not spell the text: it goes on with {quote(text[end : end + 20])} "
                f"where they {f'have {quote(word)}' if word else 'end'}. Correct either."
            )
        between = text[position:start]
        if pieces and between.startswith(" "):
            spaces[-1], between = True, between[1:]
        for piece in filter(None, [between, word]):
            pieces.append(piece)
            spaces.append(False)
        position = start + len(word)
    return pieces, spaces


def _space_before(word: str, text: str, position: int) -> bool:
    """Whether the token before takes a space, as in spaCy's tokenizer."""
    return position > 0 and text.startswith(" " + word, position)


def tokens_to_json(doc: Doc) -> dict[str, Any]:
    record: dict[str, Any] = {"text": doc.text, "tokens": [token.text for token in doc]}
    if len(doc) > 1 and doc.has_annotation("SENT_START") and not doc.has_annotation("DEP"):
        record["sentences"] = [token.i for token in doc if token.is_sent_start]
    for key, (attribute, value_of) in _ATTRIBUTES.items():
        if len(doc) and doc.has_annotation(attribute):
            record[key] = [value_of(token) for token in doc]
    return record
