"""Tables with a token a row and a label in one column, as editors and spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ...errors import InputError, listing, quote
from ..base import Reading, located
from ..sheets import csv_cells, filled, tab_cells, text_lines
from .headers import GROUPS, WORD_HEADINGS, Table, find_header, named_roles, word_column
from .rows import Row, Sentence, divided

_ROLES = ("word", "tag", "label", *GROUPS, "_")
UNKNOWN = {"_", "-", "?", ""}
_ROWS_SAMPLED = 500
_TITLE_ROWS = 5
_LABELLED = 0.6  # the share of rows that end in a tag, for a file to be taken for tokens
_LONGEST_WORD = 12  # characters. Where most are longer, they are texts with no spaces
_COMMENT = re.compile(r"# ?[\w.\- ]+ ?=")


def read_sentences(
    path: Path, reading: Reading, scheme: Callable[[str], bool] | None, are_levels: bool = False
) -> list[Sentence]:
    """`scheme` tells a label from other text. With None, labels are tags, and may be anything."""
    is_label = scheme or (lambda cell: True)
    lines = text_lines(path, reading)
    given, names = _given_roles(reading.columns, tags_are_labels=not scheme)
    label_at = given.index("label") if given else -1
    separator, start = _layout(lines, label_at, scheme)
    table = [(number, _cells(line, separator)) for number, line in lines]
    header = filled(table[start - 1][1]) if start and not names else []
    if header and not given:
        body = [cells for _, cells in table[start : start + _ROWS_SAMPLED] if any(cells)]
        if 2 * sum(len(filled(cells)) > len(header) for cells in body) <= len(body):
            with located(path, start):
                given = named_roles(header, body, reading.task or "", scheme)
    roles = given or _usual_roles(table, is_label)
    if names:
        roles, names, table = _annotators(roles, names, table, path)
    if not scheme and not given and len(roles) > 2:
        _refuse_unnamed_columns(path, table, len(roles))
    word_at, label_at = roles.index("word"), roles.index("label")
    tag_at = roles.index("tag") if "tag" in roles else None

    def fits(cells: list[str]) -> bool:
        return len(cells) >= len(roles) and not any(cells[len(roles) :])

    def is_token(cells: list[str]) -> bool:
        return fits(cells) and bool(cells[word_at]) and is_label(cells[label_at])

    if not scheme:
        # Only the other rows can tell "# draft" from the token # with a tag.
        used = {row[label_at] for _, row in table if fits(row) and not row[0].startswith("#")}
        is_label = partial(_is_likely_tag, used)
    if header:
        reading.notes.count("Headers skipped, with the lines above them", f"{path}:{start}")
    sentences, document, continuing, kept = [], 0, False, []
    for number, cells in table[start if header else 0 :]:
        line = lines[number - 1][1]
        has_spaces = separator in " \t" and "\t" not in line
        if has_spaces and scheme and roles[-1] == "label" and cells[len(roles) :]:
            cells = _with_spaced_label(cells, label_at, scheme)
            what = "Labels that hold a space, read whole"
            reading.notes.count(what, f"{path}:{number}", fits(cells))
        if header and filled(cells) == header:
            reading.notes.count("Repeated headers skipped", f"{path}:{number}")
            continuing = False
        elif not any(cells) or cells[0].upper() == "-DOCSTART-":
            document += any(cells)
            continuing = False
        elif (
            not continuing
            and line.startswith("#")
            and not _starts_with_token(line, cells, is_token)
        ):
            reading.notes.count("Comment lines skipped", f"{path}:{number}")
        elif not fits(cells) or not cells[word_at]:
            raise InputError(
                f"{path}:{number}: {quote(line)} does not have the file's {len(roles)} columns "
                f"({', '.join(roles)}). Give each token one row, with _ for an unknown label; "
                "separate columns by tabs if words hold spaces; begin a comment with #."
            )
        else:
            if not continuing:
                sentences.append(Sentence(document, []))
            tag = "" if tag_at is None else cells[tag_at]
            by_each = {name: cells[k] for k, name in names.items()}
            sentences[-1].rows.append(Row(number, cells[word_at], tag, cells[label_at], by_each))
            continuing = True
            kept.append(cells)
    if kept and not names:
        sentences = divided(sentences, kept, roles, path, reading)
    rows = [row for sentence in sentences for row in sentence.rows]
    if names and not are_levels:
        reading.notes.say(f"The annotators' columns are named {listing(names.values())}.")
    elif not names and len(roles) > 2:
        if scheme and not given and all(row.tag and scheme(row.tag) for row in rows):
            reading.notes.say(
                "If each column of tags is an annotator's, add --columns word,labels."
            )
        reading.notes.say(f"Columns: {', '.join(roles)}. Change that with --columns.")
        if not given:
            _refuse_numbers_as_words(path, rows, kept, is_label)
    _refuse_double_spacing(path, sentences)
    if not names:
        _refuse_title_as_token(path, rows)
    return sentences


def _layout(
    lines: list[tuple[int, str]], label_at: int, scheme: Callable[[str], bool] | None
) -> tuple[str, int]:
    """The separator, and the number of the header's line, or 0."""

    def is_tag(cell: str) -> bool:
        return bool(scheme and cell not in UNKNOWN and scheme(cell))

    for separator in ",;\t":  # a tab always divides; under tabs, a line with none has spaces
        table = [(number, _cells(line, separator)) for number, line in lines[:_ROWS_SAMPLED]]
        if (k := find_header(table, is_tag)) is not None and (scheme or k <= _TITLE_ROWS):
            line = lines[k][1] if separator == "\t" else lines[k][1].strip(" \t")
            return "\t" if "\t" in line else separator.replace("\t", " "), k + 1
    return _separator([line for _, line in lines], label_at, scheme or (lambda cell: True)), 0


def token_labels(lines: list[str], scheme: Callable[[str], bool]) -> list[str]:
    """The labels in these first lines of a file, or none if they are not tokens' rows."""
    separator, start = _layout(list(enumerate(lines, start=1)), -1, scheme)
    rows = [filled(_cells(line, separator)) for line in lines[start:] if line[:2] != "# "]
    rows = [row for row in rows if row]
    if not start:
        labels = [row[-1] for row in rows if len(row) > 1 and scheme(row[-1])]
        return labels if len(labels) >= max(_LABELLED * len(rows), 2) else []
    at = word_column(_cells(lines[start - 1], separator))
    words = [row[at] for row in rows if row[at:]]
    if 2 * sum(" " in word or len(word) > _LONGEST_WORD for word in words) > len(words):
        return []
    return [cell for row in rows for k, cell in enumerate(row) if k != at and scheme(cell)]


def _with_spaced_label(cells: list[str], label_at: int, scheme: Callable[[str], bool]) -> list[str]:
    """Label Studio writes B-Crew Member."""
    first, *rest = cells[label_at:]
    if (
        first[2:]
        and scheme(first)
        and all(re.search(r"[^\W\d]|&", c) and not scheme(c) for c in rest)
    ):
        return [*cells[:label_at], " ".join(cells[label_at:])]
    return cells


def _is_likely_tag(used: set[str], cell: str) -> bool:
    return cell in used or cell == cell.upper()


def _given_roles(columns: str | None, tags_are_labels: bool) -> tuple[list[str], dict[int, str]]:
    """Also the annotators' names, by column. An empty one stands for all the further columns."""
    parts = [part.partition(":") for part in columns.split(",")] if columns else []
    roles = [role.strip().lower() for role, _, _ in parts]
    if tags_are_labels:
        roles = ["label" if role == "tag" else role for role in roles]
    names = {k: part[2].strip() for k, part in enumerate(parts) if part[2].strip()}
    if roles[-1:] == ["labels"]:
        roles[-1], names[len(roles) - 1] = "label", ""
    counts = Counter(roles)
    if list(names) == [k for k, role in enumerate(roles) if role == "label"]:
        counts["label"] = min(len(names), 1)
    elif names:
        counts["label"] = 0
    if roles and (set(roles) - set(_ROLES) or (counts["word"], counts["label"]) != (1, 1)):
        wanted = (
            "word and tag once, and _ to skip one, as in word,tag,_"
            if tags_are_labels
            else "word and label once, tag for a part of speech, and _ to skip one, as in "
            "_,word,tag,label. A column of numbers may be sentence or document"
        )
        raise InputError(
            f"--columns is {quote(columns)}. Name each column, with {wanted}. For several "
            "annotators, write word,label:ann,label:bob, or end with labels for all the rest. For "
            "levels of nested spans, write word,label,label."
        )
    return roles, names


def _annotators(
    roles: list[str], names: dict[int, str], table: Table, path: Path
) -> tuple[list[str], dict[int, str], Table]:
    """The roles and names with `labels` spelt out, by a header or by number, and the rows below."""
    word_at, header = roles.index("word"), []
    for k, (_, cells) in enumerate(table[: _TITLE_ROWS + 1]):
        if len(cells) >= len(roles) and cells[word_at].lower() in WORD_HEADINGS:
            below = {cell for _, row in table[k + 1 : _ROWS_SAMPLED] for cell in row[word_at + 1 :]}
            if below.isdisjoint(filled(cells)[word_at + 1 :]):
                header, table = filled(cells), [(n, []) for n, _ in table[: k + 1]] + table[k + 1 :]
                break
    if not names[last := max(names)]:
        widths = Counter(len(cells) for _, cells in table if any(cells[1:]))
        width = max(len(header) or max(widths, key=widths.__getitem__, default=0), len(roles))
        names = names | {
            k: header[k] if header and header[k] else f"annotator{k - last + 1}"
            for k in range(last, width)
        }
        roles = roles + ["label"] * (width - len(roles))
    if len(set(names.values())) < len(names):
        raise InputError(
            f"{path}: two of the annotators {listing(names.values())} have one name. Give each "
            "column its own."
        )
    return roles, names, table


def for_each_annotator(
    sentences: list[Sentence],
) -> Iterator[tuple[str | None, dict[int, Sentence]]]:
    """Each name, and the sentences that its column says anything of, by their number."""
    names = sentences[0].rows[0].by_each if sentences else {}
    if not names:
        yield None, dict(enumerate(sentences))
    for name in names:
        yield (
            name,
            {
                k: Sentence(document, [Row(*row[:3], row.by_each[name]) for row in rows])
                for k, (document, rows) in enumerate(sentences)
                if any(row.by_each[name] not in UNKNOWN for row in rows)
            },
        )


def first_rows(
    path: Path, reading: Reading, is_label: Callable[[str], bool], n: int
) -> list[list[str]]:
    """The cells of those among the first `n` lines that end in a label."""
    lines = [line for _, line in text_lines(path, reading)[:n] if not line.startswith("#")]
    separator = _separator(lines, -1, is_label)
    rows = (filled(_cells(line, separator)) for line in lines)
    return [row for row in rows if row[1:] and is_label(row[-1])]


def _cells(line: str, separator: str) -> list[str]:
    """A row with a tab inside splits on tabs only, whatever the other rows use."""
    if (separator == "\t" and "\t" in line) or "\t" in line.strip(" \t"):
        return tab_cells(line)
    if separator in " \t":
        return [cell for cell in line.strip(" \t").split(" ") if cell]
    return [cell.strip(" \t") for cell in csv_cells(line, separator)]


def _separator(lines: list[str], label_at: int, is_label: Callable[[str], bool]) -> str:
    """The separator under which most rows have a label. Tabs win a tie."""
    sample = [line for line in lines if line.strip()][:_ROWS_SAMPLED]

    def labelled_rows(separator: str) -> int:
        rows = [filled(_cells(line, separator)) for line in sample]
        rows = [row for row in rows if len(row) > max(label_at, 1) and is_label(row[label_at])]
        # "dog, NN" splits at its space too, but then the words all end in the separator.
        stuck = sum(len(row[0]) > 1 and row[0].endswith((",", ";")) for row in rows)
        return 0 if 2 * stuck > len(rows) > 1 else len(rows)

    return max("\t ,;", key=labelled_rows)


def _usual_roles(table: Table, is_label: Callable[[str], bool]) -> list[str]:
    """The word first, the label last, and a part of speech second if there is room."""
    rows = [row for _, cells in table if len(row := filled(cells)) > 1]
    labelled = [row for row in rows if is_label(row[-1])]
    widths = Counter(map(len, labelled or rows))
    width = widths.most_common(1)[0][0] if widths else 2
    return ["word", *["tag", *["_"] * width][: width - 2], "label"]


def _starts_with_token(line: str, cells: list[str], is_token: Callable[[list[str]], bool]) -> bool:
    """Whether a line that begins with # is a token, such as a hashtag, and not a comment."""
    if cells[0] != "#" and " " not in cells[0] and not _COMMENT.match(line):
        return len(filled(cells)) > 1 or is_token(cells)
    return is_token(cells) and not _COMMENT.match(line)


def _refuse_unnamed_columns(path: Path, table: Table, width: int) -> None:
    """Lemmas and chunks would pass for tags."""
    number, cells = next(row for row in table if len(filled(row[1])) == width)
    raise InputError(
        f"{path}:{number}: {quote(' '.join(cells))} has {width} columns, and any could hold the "
        f"tags. Name them, as in --columns word,tag{',_' * (width - 2)}. For CoNLL-U, use --format "
        "conllu, and for word/TAG, --format slashed."
    )


def _refuse_numbers_as_words(
    path: Path, rows: list[Row], cells: list[list[str]], is_label: Callable[[str], bool]
) -> None:
    if len(rows) > 2 and all(re.fullmatch(r"(?i)(sentence:? ?)?\d+", row.word) for row in rows):
        columns = list(enumerate(zip(*cells)))[2:]
        tagged = [k for k, its in columns if all(map(is_label, its)) and set(its) - UNKNOWN]
        label_at = (tagged or [len(columns) + 1])[-1]
        example = ",".join(["_", "word", *("label" if k == label_at else "_" for k, _ in columns)])
        raise InputError(
            f"{path}:{rows[0].line}: the first column holds numbers, such as "
            f"{quote(rows[0].word)}, and not words. Name the columns, as in --columns {example}."
        )


def _refuse_title_as_token(path: Path, rows: list[Row]) -> None:
    """A spreadsheet saves a title as a word with an empty label."""
    empty = [row for row in rows if not row.label]
    if 0 < len(empty) <= min(_TITLE_ROWS, len(rows) - 1) and empty == rows[: len(empty)]:
        raise InputError(
            f"{path}:{empty[0].line}: {quote(empty[0].word)} has no label, unlike the rows further "
            "down. If it is a title, remove it; if it is a token, give it the label _."
        )


def _refuse_double_spacing(path: Path, sentences: list[Sentence]) -> None:
    continued = [s.rows[0] for s in sentences if s.rows[0].label[:2].upper() == "I-"]
    if len(sentences) > 2 and continued and all(len(s.rows) == 1 for s in sentences):
        raise double_spaced(path, continued[0])


def double_spaced(path: Path, row: Row) -> InputError:
    return InputError(
        f"{path}:{row.line}: an empty line follows every token, so each would be a sentence. "
        "Leave empty lines between sentences only."
    )
