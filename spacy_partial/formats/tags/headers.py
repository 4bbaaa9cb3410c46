"""What a header, or a column of numbers, says about a table with a token a row."""

import re
from collections.abc import Callable

from ...errors import InputError, listing, quote
from ..sheets import HEADER_WITHIN, filled

Table = list[tuple[int, list[str]]]  # each line's number and cells

WORD_HEADINGS = ("token", "tokens", "word", "words", "form", "token_text", "text")
GROUPS = ("sentence", "document")  # the roles of columns that say where a token belongs

_LABEL = re.compile(
    r"(\w+_)?(labels?|tags?|bio|iob2?|ner?|[ux]?pos|chunks?|entity|entities|class|type|category|"
    r"annotation|gold|target)(_\w+)?"
)
_POS = re.compile(r"([ux]?pos|postag)(_tags?)?")
_NUMBERED = r"(_?(id|no|nr|num|number|idx|index))?"
_GROUP_HEADINGS = {
    "sentence": re.compile(rf"(sentence|sent|seq|sequence|utterance|example){_NUMBERED}"),
    "document": re.compile(rf"(document|doc|file|filename|article|abstract|post|tweet){_NUMBERED}"),
}


def heading(cell: str) -> str:
    """`Sentence #`, `sentence-id` and `NER Tag` give sentence, sentence_id and ner_tag."""
    return "_".join(re.findall(r"[^\W_]+", cell.lower())) if len(cell) < 40 else ""


def is_label_heading(cell: str) -> bool:
    return bool(_LABEL.fullmatch(heading(cell)))


def find_header(table: Table, is_tag: Callable[[str], bool]) -> int | None:
    """The index of a row that names a column of words and one of labels, above every token."""
    rows = [(k, filled(cells)) for k, (_, cells) in enumerate(table) if any(cells)]
    for n, (k, cells) in enumerate(rows[:HEADER_WITHIN]):
        if cells[0].upper() == "-DOCSTART-" or (cells[0].startswith("#") and cells[0] != "#"):
            continue
        if any(map(is_tag, cells[1:])):
            return None
        # A token may be "word", and its label CLASS. But then other tokens have that label too.
        others = [row for _, row in rows[n + 1 :] if row != cells]
        if any(heading(cell) in WORD_HEADINGS for cell in cells) and any(
            is_label_heading(cell) and all(row[c : c + 1] != [cell] for row in others)
            for c, cell in enumerate(cells)
        ):
            return k
    return None


def word_column(header: list[str]) -> int:
    names = list(map(heading, header))
    return names.index(min(set(names) & set(WORD_HEADINGS), key=WORD_HEADINGS.index))


def named_roles(
    header: list[str], rows: list[list[str]], task: str, scheme: Callable[[str], bool] | None
) -> list[str]:
    """Each column's role. With no `scheme`, the labels are parts of speech or the like."""
    names = list(map(heading, header))
    roles = [next((r for r, p in _GROUP_HEADINGS.items() if p.fullmatch(n)), "_") for n in names]
    roles[word_column(header)] = "word"
    free = [k for k, role in enumerate(roles) if role == "_"]
    pos = [k for k in free if _POS.fullmatch(names[k])]
    named = [k for k in free if _LABEL.fullmatch(names[k])]
    if scheme:
        tagged = [k for k in free if 2 * sum(scheme(row[k]) for row in rows if row[k:]) > len(rows)]
        tagged = [k for k in tagged if any(row[k:] and row[k].strip("_-?") for row in rows)]
        named = (
            [k for k in named if k in tagged] or tagged or [k for k in named if k not in pos] or pos
        )
    named = [k for k in named if task in names[k].split("_")] or named
    if not scheme and len(named) > 1 and len(pos) != 1:
        named = pos or named
    if len(named) != 1:
        example = [("label" if k in named[-1:] else role) for k, role in enumerate(roles)]
        raise InputError(
            f"The labels could be under {listing((quote(header[k]) for k in named), 12, ' or ')}. "
            f"Name the columns, as in --columns {','.join(example)}. If each is an annotator's, "
            "name them as in word,label:ann,label:bob."
        )
    roles[named[0]] = "label"
    if scheme and (tags := [k for k in pos if roles[k] == "_"]):
        roles[tags[0]] = "tag"
    return roles
