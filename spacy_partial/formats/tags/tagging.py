"""What the readers of tags share: a cell's labels, and the marks on a sentence's tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...annotation.marks import BAR, label_set
from ...errors import InputError, listing, quote
from ..base import Reading, check_length, from_file, located

Labels = tuple[str, ...]  # empty if the tag is unknown

UNKNOWN = ("_", "")
_TOKENS_PER_TAG = 1000  # with this many on average, a tag that occurs once is suspect


class Tagged(NamedTuple):
    line: int
    word: str
    tag: str


def labels_of(token: Tagged, path: Path, has_sets: bool = True) -> Labels:
    if token.tag in UNKNOWN:
        return ()
    if token.tag == "|":
        return (BAR,)
    members = [member.strip() for member in token.tag.split("|")]
    if "" in members or (has_sets and "_" in members):
        raise InputError(
            f"{path}:{token.line}: the tag set {quote(token.tag)}, on the word "
            f"{quote(token.word)}, has an empty member. Write a set as A|B, and an unknown tag "
            "as _ alone."
        )
    return label_set(members) if has_sets else (BAR.join(members),)


def with_tags(doc: Doc, labels: Sequence[Labels]) -> Doc:
    Annotation(doc, "tag").add(
        Mark("tag", token.idx, token.idx + len(token), tags)
        for token, tags in zip(doc, labels)
        if tags
    )
    return doc


def tagged_docs(sentences: Sequence[list[Tagged]], path: Path, reading: Reading) -> Iterator[Doc]:
    """A Doc a sentence, for formats that give words and tags, but no text."""
    tokens = [token for sentence in sentences for token in sentence]
    unknown = _signs_of_unknown(tokens, path, reading)
    for token in tokens:
        if not token.tag:
            reading.notes.count("Empty tags, read as unknown", f"{path}:{token.line}")
    labels = [
        [() if token.tag in unknown else labels_of(token, path) for token in sentence]
        for sentence in sentences
    ]
    counts = Counter(label for sentence in labels for tags in sentence for label in tags)
    if not counts:
        raise InputError(
            f"{path} holds no tags. Tag at least one word. For text without labels, use --format "
            "text."
        )
    rare = [quote(label) for label, n in counts.items() if n == 1]
    if rare and counts.total() >= _TOKENS_PER_TAG * len(counts):
        reading.notes.say(f"{path}: these tags occur once, and may be slips: {listing(rare)}.")
    for sentence, sentence_labels in zip(sentences, labels):
        words = [token.word for token in sentence]
        with located(path, sentence[0].line):
            check_length(sum(map(len, words)) + len(words))
        yield from_file(with_tags(reading.sentence(words), sentence_labels), path, sentence[0].line)


def _signs_of_unknown(tokens: list[Tagged], path: Path, reading: Reading) -> set[str]:
    """People write - or ? for a tag that they do not know, but tag sets use them on punctuation."""
    unknown = set()
    for sign in "-?":
        bearers = [token for token in tokens if token.tag == sign]
        if word := next((token for token in bearers if any(map(str.isalnum, token.word))), None):
            unknown.add(sign)
            reading.notes.say(
                f"{path}: the tag {sign} is read as unknown on all its {len(bearers):,} tokens, "
                f"since line {word.line} has it on the word {quote(word.word)}."
            )
        elif bearers:
            reading.notes.say(
                f"{path}: {sign} stands on punctuation only, so it is read as a tag. Write _ for "
                "an unknown one."
            )
    return unknown
