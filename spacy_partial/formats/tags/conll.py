"""CoNLL columns with span tags (BIO, IOB1, BILUO or BIOES) or those of any tag set.

Any tag may be unknown, or a set.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...errors import InputError, quote
from ...registry import get_task
from ..base import Reading, check_length, from_file, located
from .columns import UNKNOWN, Row, Sentence, double_spaced, for_each_annotator, read_sentences
from .schemes import OUTSIDE, folded, respelt
from .tagging import Tagged, tagged_docs

Tags = tuple[str, ...]  # the tags that a token may have; empty if it is unknown

_TAG = re.compile(r"(?i)(O)|([BILUESM])(?:[-_](\S.*))?")
_SPELLINGS = {"E": "L", "S": "U", "M": "I"}
_ENDING = {"B": "U", "I": "L"}
_NO_LABEL = ("null", "_", "?")  # INCEpTION writes the first
_FEWEST_SPANS = 20  # for the lack of any O, and of any stray I-, to be no chance
_ROWS_TO_COMPARE = 200


@lru_cache(maxsize=4096)
def _parse(cell: str) -> Tags | None:
    """None if the cell holds no tags."""
    if cell in UNKNOWN:
        return ()
    members = [_TAG.fullmatch(member.strip()) for member in re.split("[|,]", cell)]
    tags = set()
    for member in members:
        if not member:
            return None
        prefix = (member[1] or member[2]).upper()
        tags.add(_SPELLINGS.get(prefix, prefix) + (f"-{member[3]}" if member[3] else ""))
    return tuple(sorted(tags))


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    has_spans = not reading.task or get_task(reading.task).finds_spans
    return (_read_chunks if has_spans else _read_tags)(path, reading)


def _read_chunks(path: Path, reading: Reading) -> Iterator[Doc]:
    sentences = read_sentences(path, reading, is_tag)
    return span_docs(sentences, path, reading, reading.task or "chunk")


def is_tag(cell: str) -> bool:
    return _parse(cell) is not None or cell.lower() in OUTSIDE


def has_span_tags(cells: Iterable[object]) -> bool:
    """Whether these are tags of spans, as no parts of speech are."""
    tags = [_parse(cell) if isinstance(cell, str) else () for cell in cells]
    return None not in tags and any(tag[2:] for token in tags for tag in token or ())


def span_docs(sentences: list[Sentence], path: Path, reading: Reading, task: str) -> Iterator[Doc]:
    """A Doc for each sentence, or for each document if the sentences say where those begin."""
    said: list[dict[str | None, list[Tags]]] = [{} for _ in sentences]
    for name, seen in for_each_annotator(sentences):
        for k, tags in zip(seen, _span_tags(list(seen.values()), path, reading)):
            said[k][name] = tags
    if not any(any(tags) for given in said for tags in given.values()):
        raise InputError(
            f"{path} holds no annotation. Give each token a row with its tag last, such as "
            "'dog B-NP'. For text without labels, use --format text."
        )
    # A lone -DOCSTART- is a file header, and does not make the file one document.
    in_documents = sentences[0].document != sentences[-1].document
    for _, group in groupby(
        zip(sentences, said), key=lambda pair: pair[0].document if in_documents else id(pair[0])
    ):
        yield _document(list(group), path, reading, task)


def _span_tags(sentences: list[Sentence], path: Path, reading: Reading) -> list[list[Tags]]:
    """One column's tags, in whichever scheme, as those of marks."""
    sentences = respelt(sentences, path, reading)
    tags = [[_row_tags(row, path, reading) for row in sentence.rows] for sentence in sentences]
    tags = _with_one_case(tags, path, reading)
    if any(tag[0] in "LU" for sentence in tags for token in sentence for tag in token):
        tags = [_from_biluo(biluo, sentence.rows, path) for biluo, sentence in zip(tags, sentences)]
    else:
        only_spans = _has_only_spans(tags)
        tags = _from_iob(tags, sentences, path, reading)
        if only_spans:
            tags = list(map(_closed, tags))
            reading.notes.say(
                f"{path} tags spans and nothing else, so each run of tags is read as a whole span. "
                "If a span may go on into an unknown tag, write one O, or use BILUO tags."
            )
    return tags


def _row_tags(row: Row, path: Path, reading: Reading) -> Tags:
    tags = _parse(row.label)
    if tags is None:
        raise InputError(
            f"{path}:{row.line}: {quote(row.label)}, on the word {quote(row.word)}, is in no known "
            "tag scheme. Write O, B-LABEL or I-LABEL (BILUO and BIOES work too), _ for unknown, "
            "or a set such as B-NP|I-NP. If the tags are in another column, use --columns. For "
            "parts of speech, add --task tag. If this is a header, call its columns word and label."
        )
    if blank := [tag[2:] for tag in tags if tag[2:] in _NO_LABEL]:
        what = f"Spans with the label {blank[0]}, read as spans of any label"
        reading.notes.count(what, f"{path}:{row.line}", row.label[0] in "BUS")
        tags = tuple(sorted({tag[0] if tag[2:] in _NO_LABEL else tag for tag in tags}))
    if not row.label:
        reading.notes.count("Empty labels, read as unknown", f"{path}:{row.line}")
    return tags


def _with_one_case(tags: list[list[Tags]], path: Path, reading: Reading) -> list[list[Tags]]:
    """Spell a label that is typed in several ways as the file most often does."""
    counts = Counter(tag[2:] for sentence in tags for token in sentence for tag in token)
    usual = {folded(label): label for label, _ in reversed(counts.most_common())}
    if len(usual) == len(counts):
        return tags
    for label in counts:
        if label != usual[folded(label)]:
            reading.notes.say(f"{path}: the label {label} is read as {usual[folded(label)]}.")
    return [
        [tuple(sorted({tag[:2] + usual[folded(tag[2:])] for tag in token})) for token in sentence]
        for sentence in tags
    ]


def _has_only_spans(tags: list[list[Tags]]) -> bool:
    """Where single tags are hidden, some O or a stray I- is left."""
    pairs = [pair for sequence in tags for pair in zip([("O",), *sequence], sequence)]
    known = [(before, token) for before, token in pairs if token]
    return (
        len(known) < len(pairs)
        and all(len(token) == 1 and token != ("O",) for _, token in known)
        and all(before or token[0][0] == "B" for before, token in known)
        and sum(token[0][0] == "B" for _, token in known) >= _FEWEST_SPANS
    )


def _closed(tags: list[Tags]) -> list[Tags]:
    """A tag before an unknown one ends its span."""
    return [
        (_ENDING[token[0][0]] + token[0][1:],) if token and not after else token
        for token, after in zip(tags, [*tags[1:], ()])
    ]


def _may_continue(before: Tags, tag: str) -> bool:
    """Whether a token that has one of the tags `before` can be in one span with `tag` after it."""
    return any(b[0] in "BI" and (b[2:] == tag[2:] or not b[2:] or not tag[2:]) for b in before)


def _from_iob(
    tags: list[list[Tags]], sentences: list[Sentence], path: Path, reading: Reading
) -> list[list[Tags]]:
    """To IOB2. In IOB1 any I may open a span, so after an unknown tag it says less."""
    openers = Counter(
        token[0][0]
        for sentence in tags
        for before, token in zip([("O",), *sentence], sentence)
        if before and len(token) == 1 and not _may_continue(before, token[0])
    )
    is_iob1 = openers["I"] > openers["B"]
    if is_iob1:
        reading.notes.say(f"{path}: spans open with I-, so the tags are read as IOB1.")

    def as_iob2(tag: str, before: Tags, token: Tags, row: Row) -> Tags:
        opening = "B" + tag[1:]
        if tag[0] != "I":
            return (tag,)
        # In IOB2, a set's impossible member is simply not the answer, unless all are impossible.
        stray = all(each[0] == "I" and not _may_continue(before, each) for each in token)
        if before and not _may_continue(before, tag) and (stray or is_iob1):
            if not is_iob1:
                reading.notes.count("I- tags that open a span, read as B-", f"{path}:{row.line}")
            return (opening,)
        inside = before and all(_may_continue((each,), tag) for each in before)
        return (opening, tag) if is_iob1 and not inside else (tag,)

    return [
        [
            tuple(sorted({new for tag in token for new in as_iob2(tag, before, token, row)}))
            for before, token, row in zip([("O",), *sequence], sequence, sentence.rows)
        ]
        for sequence, sentence in zip(tags, sentences)
    ]


def _from_biluo(tags: list[Tags], rows: list[Row], path: Path) -> list[Tags]:
    """In marks, B and I may end a span. That they do not is said of the next token instead."""
    converted = list(tags)
    for t, (before, token) in enumerate(zip([("O",), *tags], [*tags, ("O",)])):
        unfinished = bool(before) and all(tag[0] in "BI" for tag in before)
        if before and token:
            token = tuple(
                tag
                for tag in token
                if (_may_continue(before, tag) if tag[0] in "IL" else not unfinished)
            )
            if not token:
                row = rows[min(t, len(rows) - 1)]
                place = "end a sentence" if t == len(rows) else "begin a sentence"
                place = f"follow {quote(rows[t - 1].label)}" if 0 < t < len(rows) else place
                raise InputError(
                    f"{path}:{row.line}: {quote(row.label)} cannot {place} in a file of BILUO or "
                    "BIOES tags, where a span is U, or B, any number of I, and L. Correct the "
                    "tag, or write the whole file in BIO."
                )
        elif unfinished:
            token = tuple(sorted({"I" + tag[1:] for tag in before}))
        converted[t : t + 1] = [token]
    return converted[: len(tags)]


def _document(
    group: list[tuple[Sentence, dict[str | None, list[Tags]]]],
    path: Path,
    reading: Reading,
    task: str,
) -> Doc:
    rows = [row for sentence, _ in group for row in sentence.rows]
    starts = list(accumulate((len(row.word) + 1 for row in rows), initial=0))
    with located(path, rows[0].line):
        check_length(starts[-1])
    # With no `spaces`, spaCy knows that the tokens are given and the text is made up.
    doc = Doc(
        reading.nlp.vocab,
        words=[row.word for row in rows],
        tags=["" if row.tag in ("_", "-X-") else row.tag for row in rows],
        sent_starts=[row is sentence.rows[0] for sentence, _ in group for row in sentence.rows],
    )
    for name in dict.fromkeys(name for _, said in group for name in said):
        marks: list[Mark] = []
        first = 0
        untouched = all(t in ((), ("O",)) for _, said in group for t in said.get(name, ()))
        o_is_outside = reading.unmarked != "unknown" and not (
            reading.unmarked == "submitted" and untouched
        )
        for sentence, said in group:
            if tags := said.get(name):
                marks += _marks(tags, starts[first : first + len(tags) + 1], o_is_outside)
            first += len(sentence.rows)
        Annotation(doc, task, by=name).add(marks)
    return from_file(doc, path, rows[0].line)


def _marks(tags: list[Tags], starts: list[int], o_is_outside: bool) -> Iterator[Mark]:
    """Spans where the tags give both edges, and token tags for the rest."""
    complete = o_is_outside and all(tags)
    t = 0
    while t < len(tags):
        end = _span_end(tags, t)
        if end:
            label = tags[t][0][2:]
            yield Mark("span", starts[t], starts[end] - 1, (label,) if label else ())
        elif tags[t] and not (tags[t] == ("O",) and (complete or not o_is_outside)):
            yield Mark("tag", starts[t], starts[t + 1] - 1, tags[t])
        t = end or t + 1
    if complete:
        yield Mark("complete", starts[0], starts[-1] - 1)


def _span_end(tags: list[Tags], start: int) -> int | None:
    if len(tags[start]) != 1 or tags[start][0][0] not in "BU":
        return None
    label = tags[start][0][1:]
    if tags[start] == ("U" + label,):
        return start + 1
    end = start + 1
    while end < len(tags) and tags[end] == ("I" + label,):
        end += 1
    if end < len(tags) and tags[end] == ("L" + label,):
        return end + 1
    closed = end == len(tags) or (tags[end] and all(tag[0] in "OBU" for tag in tags[end]))
    return end if closed else None


def _read_tags(path: Path, reading: Reading) -> Iterator[Doc]:
    sentences = [sentence.rows for sentence in read_sentences(path, reading, None)]
    rows = [row for sentence in sentences for row in sentence]
    if not reading.columns:
        _refuse_swapped_columns(rows, path)
    _refuse_prose(rows, path)
    if len(sentences) > 2 and len(sentences) == len(rows):
        raise double_spaced(path, rows[0])
    if not (names := rows[0].by_each if rows else {}):
        tokens = [[Tagged(row.line, row.word, row.label) for row in each] for each in sentences]
        return tagged_docs(tokens, path, reading)
    return (_tagged_by_each(each, names, path, reading) for each in sentences)


def _tagged_by_each(rows: list[Row], names: Iterable[str], path: Path, reading: Reading) -> Doc:
    doc = reading.sentence([row.word for row in rows])
    for name in names:
        annotation = Annotation(doc, str(reading.task), by=name)
        for token, row in zip(doc, rows):
            with located(path, row.line):
                if row.by_each[name] not in ("_", "?", ""):
                    annotation.tag(token, row.by_each[name])
    return from_file(doc, path, rows[0].line)


def _refuse_swapped_columns(rows: list[Row], path: Path) -> None:
    """Tags are fewer than words, and more often in capitals."""
    words, labels = {row.word for row in rows}, {row.label for row in rows}
    capitals = sum(row.word.isupper() and not row.label.isupper() for row in rows)
    if 2 * capitals > len(rows) or (len(rows) >= _ROWS_TO_COMPARE and len(labels) > len(words)):
        raise InputError(
            f"{path}:{rows[0].line}: the first column, as in {quote(rows[0].word)}, looks like "
            "tags. Give the order, with --columns tag,word or --columns word,tag."
        )


def _refuse_prose(rows: list[Row], path: Path) -> None:
    """Any two words make a row, so a title or a footer shows only by its unlikely tag."""
    odd = [row for row in rows if any(" " in member.strip() for member in row.label.split("|"))]
    lower = [row for row in rows if row.label != row.label.upper()]
    if len(rows) > 3 and all(row in (rows[0], rows[-1]) for row in lower):
        odd += lower
    if odd:
        raise InputError(
            f"{path}:{odd[0].line}: {quote(odd[0].label)}, on the word {quote(odd[0].word)}, does "
            "not look like the file's tags. If this is a title, header or note, remove it; if it "
            "is a token, spell its tag like the others."
        )
