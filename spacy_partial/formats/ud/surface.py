"""The words of a CoNLL-U sentence as they are written, and their offsets in its text."""

from typing import NamedTuple
from unicodedata import normalize

from ...errors import InputError, quote
from ..base import Reading, Row
from ..words.docs import Extent
from .sentences import Sentence, multiword_ranges, word_spaces


class Written(NamedTuple):
    """`words` has the indices of the words that `row` stands for: several for "zum" or "du"."""

    row: Row
    words: range

    @property
    def form(self) -> str:
        return self.row.cells[1]


def written_words(sentence: Sentence) -> list[Written]:
    written = {i: Written(row, range(i, i + 1)) for i, row in enumerate(sentence.words)}
    for row, words, spelled in multiword_ranges(sentence):
        if not spelled:
            for i in words[1:]:
                del written[i]
            written[words[0]] = Written(row, words)
    return list(written.values())


def align(sentence: Sentence, written: list[Written], reading: Reading) -> tuple[str, list[Extent]]:
    """The sentence's text, and where each word lies in it. Whitespace need not agree."""
    text = sentence.settings.get("text", "")
    if not text:
        where = f"{sentence.path}:{sentence.words[0].line}"
        reading.notes.count("Sentences with no # text, whose spaces follow SpaceAfter", where)
        spaces = word_spaces(sentence)
        text = "".join(word.form + " " * spaces[word.words[-1]] for word in written)
    offsets = [k for k, character in enumerate(text) if not character.isspace()]
    solid = "".join(text.split())
    remedy = "Make the words spell the # text line, or remove that line."
    extents, at = [], 0
    for word in written:
        form = "".join(word.form.split())
        if not solid.startswith(form, at):
            rest = f"goes on with {quote(text[offsets[at] :], 30)}" if solid[at:] else "has ended"
            if normalize("NFKD", solid[at:]).startswith(normalize("NFKD", form)):
                rest += ", in another Unicode form (of accents, or of width)"
            raise InputError(
                f"{sentence.path}:{word.row.line}: the word {quote(word.form)} is not in its text, "
                f"which {rest}. {remedy}"
            )
        extents.append((offsets[at], offsets[at + len(form) - 1] + 1))
        at += len(form)
    if solid[at:]:
        raise InputError(
            f"{sentence.path}:{written[-1].row.line}: the words end here, but their text goes on "
            f"with {quote(text[offsets[at] :], 30)}. {remedy} Leave empty lines between sentences "
            "only."
        )
    return text, extents
