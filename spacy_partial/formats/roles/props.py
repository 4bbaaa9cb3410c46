"""Roles as CoNLL-2005 and CoNLL-2012 brackets, with a column a predicate."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, quote
from ...files import files_in
from ..base import Reading, Row, from_file, located
from ..ud.sentences import Sentence, blocks, conllu_doc, read_conllu
from .frames import MORE_OF_PREDICATE, Argument, Frame, role_labels, with_frames

_WORDS = "a file with a token a line, a CoNLL-U file, or a folder of CoNLL-U files"
_BRACKET = re.compile(r"((?:\([^()*]+)*)\*((?:[^()*]*\))*)")
_QUOTED = re.compile(r'".*"')
_SENSE = re.compile(r"[-_]|\d+|XX")
_DOCUMENT_EDGE = re.compile(r"(?i)\s*#\s*(begin|end) document")
_EWT_DOCUMENT = re.compile(r"(?:.*/)?([^/]+)/\d+/([^/]+)\.xml")
_NONE = ("-", "_")


class Table(NamedTuple):
    """A sentence. targets: each predicate's token and roleset. ud_id: its sent_id in UD EWT."""

    rows: list[Row]
    words: list[str] | None
    tags: list[str] | None
    targets: dict[int, str]
    columns: range
    document: str = ""
    ud_id: str = ""


def read(path: Path, reading: Reading) -> list[Doc]:
    docs = list(read_in_folder(path, reading))
    if not docs and reading.text:
        raise InputError(
            f"No sentence of {path} has its id and its number of tokens in {reading.text}. Give "
            "--text the CoNLL-U file that has this document."
        )
    return docs


def read_in_folder(path: Path, reading: Reading) -> Iterator[Doc]:
    """A file may match nothing here, since --text picks one split out of the folder."""
    tables = [_table(rows, path) for rows in _unnumbered(list(_sentences(path, reading)))]
    if not tables:
        raise InputError(f"{path} holds no sentences. Check the file.")
    if not any(table.columns or table.document for table in tables):
        raise InputError(
            f"{path} holds no brackets. Give each predicate a column of cells such as (A0*, * "
            "and *), after all other columns and separated by spaces or tabs."
        )
    for number, (table, doc) in enumerate(zip(tables, _docs(tables, path, reading)), start=1):
        if doc:
            with_frames(doc, list(_frames(table, path, reading)), reading)
            name = table.ud_id or f"{table.document or path.stem}-{number}"
            yield from_file(doc, path, table.rows[0].line, {"id": name})


def _frames(table: Table, path: Path, reading: Reading) -> Iterator[Frame]:
    if len(table.targets) != len(table.columns):
        raise InputError(
            f"{path}:{table.rows[0].line}: this sentence has {len(table.targets)} predicates and "
            f"{len(table.columns)} columns of brackets. Give each predicate one column, and "
            "write - as the lemma of other words. Leave empty lines between sentences only, and "
            "begin a title or header with #."
        )
    for column, (at, roleset) in zip(table.columns, table.targets.items()):
        line, arguments, verbs = table.rows[at].line, [], []
        for bracket in _brackets(table.rows, column, path):
            label = "|".join(bracket.labels).upper()
            if label == "V":
                verbs.append(bracket)
            elif label != "C-V":
                arguments.append(bracket)
            if label == "C-V" or (label == "V" and len(verbs) > 1):
                reading.notes.count(MORE_OF_PREDICATE, f"{path}:{table.rows[bracket.start].line}")
        covering = [(verb.start, verb.end) for verb in verbs if verb.start <= at < verb.end]
        if not covering and any(v.start <= other < v.end for v in verbs for other in table.targets):
            raise InputError(
                f"{path}:{line}: column {column + 1} belongs to {quote(roleset)}, but has its V "
                f"on line {table.rows[verbs[0].start].line}. Order the columns as the predicates."
            )
        # A hyphenated verb may have its roleset on a later part, and some files have no V.
        start, end = [*covering, *(verb[:2] for verb in verbs), (at, at + 1)][0]
        yield Frame(f"{path}:{line}", start, end, "" if roleset == "?" else roleset, arguments)


def _brackets(rows: list[Row], column: int, path: Path) -> Iterator[Argument]:
    opened: list[tuple[int, str]] = []
    for i, row in enumerate(rows):
        cell = row.cells[column]
        if cell == "*":
            continue
        with located(path, row.line):
            parts = _BRACKET.fullmatch(cell)
            if not parts:
                raise InputError(
                    f"{quote(cell)}, in column {column + 1}, is no bracket. Write (A0* to open an "
                    "argument, *) to close it, (A0*) for both, and * for neither."
                )
            opened += [(i, label) for label in parts[1].split("(")[1:]]
            for closing in parts[2].split(")")[:-1]:
                if not opened or closing not in ("", opened[-1][1]):
                    raise InputError(
                        f"{quote(cell)}, in column {column + 1}, closes a bracket that is not "
                        "open. Open it on the argument's first word, as in (A0*."
                    )
                start, label = opened.pop()
                yield Argument(start, i + 1, role_labels(label))
    if opened:
        start, label = opened[0]
        raise InputError(
            f"{path}:{rows[start].line}: {quote(f'({label}*')}, in column {column + 1}, is not "
            "closed in its sentence. Write *) on the argument's last word."
        )


def _docs(tables: list[Table], path: Path, reading: Reading) -> list[Doc | None]:
    """Each sentence's tokens, or None where --text lacks them."""
    if all(table.words for table in tables):
        if reading.text:
            reading.notes.count("Files with their own words, read without --text", str(path))
        return [_plain_doc(table.words or [], table.tags, reading) for table in tables]
    text = reading.text_for(path, _WORDS)
    if text.is_dir() or text.suffix.lower() == ".conllu":
        sentences, by_id = reading.load_once(_load_conllu, text)
        if all(table.ud_id for table in tables):
            return [_doc_by_id(table, by_id, path, reading) for table in tables]
        sentences = [each for each in sentences if each.path.stem == path.stem] or sentences
        _check_alignment(tables, [each.words for each in sentences], path, text)
        return [conllu_doc(sentence, reading) for sentence in sentences]
    words = list(blocks(text, reading, _split_cells))
    _check_alignment(tables, words, path, text)
    for row in (row for rows in words for row in rows if len(row.cells) > 1):
        raise InputError(
            f"{text}:{row.line}: {quote(' '.join(row.cells))} is more than one token. Give one "
            "a line. If this is CoNLL-U, end its name in .conllu."
        )
    return [
        _plain_doc([row.cells[0] for row in rows], table.tags, reading)
        for table, rows in zip(tables, words)
    ]


def _plain_doc(words: list[str], tags: list[str] | None, reading: Reading) -> Doc:
    return reading.sentence(words, tags=tags and ["" if tag in _NONE else tag for tag in tags])


def _load_conllu(text: Path, reading: Reading) -> tuple[list[Sentence], dict[str, Sentence]]:
    files = files_in(text, ".conllu")
    sentences = [sentence for file in files for sentence in read_conllu(file, reading)]
    if not sentences:
        raise InputError(f"--text {text} holds no CoNLL-U sentences. Name {_WORDS}.")
    return sentences, {sentence.settings.get("sent_id", ""): sentence for sentence in sentences}


def _doc_by_id(
    table: Table, by_id: dict[str, Sentence], path: Path, reading: Reading
) -> Doc | None:
    sentence = by_id.get(table.ud_id)
    if sentence and len(sentence.words) == len(table.rows):
        return conllu_doc(sentence, reading)
    why = "have another number of tokens in" if sentence else "are absent from"
    reading.notes.count(f"Sentences that {why} --text, skipped", f"{path}:{table.rows[0].line}")
    return None


def _check_alignment(tables: list[Table], words: list[list[Row]], path: Path, text: Path) -> None:
    """Only their order joins the two files, so one difference casts doubt on all that follows."""
    remedy = "Give the same sentences in the same order, a token a line, with empty lines between."
    for table, rows in zip(tables, words):
        if len(table.rows) != len(rows):
            raise InputError(
                f"{path}:{table.rows[0].line}: this sentence has {len(table.rows)} tokens, and "
                f"the one at line {rows[0].line} of {text} has {len(rows)}. {remedy}"
            )
    if len(tables) != len(words):
        raise InputError(
            f"{path} has {len(tables):,} sentences, and {text} has {len(words):,}. {remedy}"
        )


def _split_cells(line: str) -> list[str]:
    if _DOCUMENT_EDGE.match(line):
        return []
    cells = [cell.strip(" ") for cell in line.split("\t") if cell.strip(" ")]
    if len(cells) > 1 and all(map(_QUOTED.fullmatch, cells)):
        cells = [cell[1:-1].replace('""', '"') for cell in cells]
    # Between tabs a word may hold spaces, but `paste` joins space-padded columns by a tab.
    padded = any("*" in cell and " " in cell for cell in cells)
    return cells if len(cells) > 2 and not padded else re.findall(r"[^ ]+", " ".join(cells))


def _sentences(path: Path, reading: Reading) -> Iterator[list[Row]]:
    for rows in blocks(path, reading, _split_cells):
        # The word # is common in the Penn Treebank, and its row has a cell for the predicate.
        while (
            rows
            and rows[0].cells[0].startswith("#")
            and not any(cell in _NONE or _BRACKET.fullmatch(cell) for cell in rows[0].cells[1:])
        ):
            rows = rows[1:]
        if rows:
            yield rows


def _unnumbered(sentences: list[list[Row]]) -> list[list[Row]]:
    """Without a first column that only counts each sentence's words."""
    for first in (0, 1):
        if any(len(rows) > 1 for rows in sentences) and all(
            row.cells[0] == str(i) and len(row.cells) > 1
            for rows in sentences
            for i, row in enumerate(rows, first)
        ):
            return [[Row(row.line, row.cells[1:]) for row in rows] for rows in sentences]
    return sentences


def _table(rows: list[Row], path: Path) -> Table:
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{path}:{row.line}: {quote(' '.join(row.cells))} has {len(row.cells)} columns, "
                f"and line {rows[0].line} has {width}. Give all rows of a sentence the same "
                "columns, leave an empty line between sentences, and begin a header with #."
            )
        if width == 1 and re.search("[,;|].*[*]|[/]", row.cells[0]):
            raise InputError(
                f"{path}:{row.line}: {quote(row.cells[0])} is no row of a props file. Give a "
                "predicate or -, and then the brackets, separated by spaces or tabs."
            )
    columns = [list(column) for column in zip(*(row.cells for row in rows))]
    if width >= 8 and all(cell.isdecimal() for cell in columns[1] + columns[2]):
        return _numbered_table(rows, columns, path)
    plain = [at for at, column in enumerate(columns) if not any(map(_BRACKET.fullmatch, column))]
    if not plain:
        raise InputError(
            f"{path}:{rows[0].line}: this sentence has no column of predicates. Put one before "
            "the brackets, with each predicate's lemma, and - for other words."
        )
    *before, lemmas = columns[: plain[-1] + 1]
    has_senses = bool(before) and all(map(_SENSE.fullmatch, before[-1]))
    # In a sentence such as "1", with no predicate, a lone column like that is the words.
    has_senses &= len(before) > 1 or any(lemma not in _NONE for lemma in lemmas)
    senses = before.pop() if has_senses else ["-"] * len(rows)
    targets = {
        i: lemma if sense in _NONE else f"{lemma}.{sense}"
        for i, (lemma, sense) in enumerate(zip(lemmas, senses))
        if lemma not in _NONE
    }
    words, tags = [*before, None, None][:2]
    return Table(rows, words, tags, targets, range(plain[-1] + 1, width))


def _numbered_table(rows: list[Row], columns: list[list[str]], path: Path) -> Table:
    """CoNLL-2012, or PropBank's own release, which lacks its senses, names and coreference."""
    documents, parts, numbers, words, tags, _, lemmas, senses = columns[:8]
    for i, row in enumerate(rows):
        if numbers[i] != str(i):
            raise InputError(
                f"{path}:{row.line}: word {numbers[i]} stands where word {i} is due. Number each "
                "sentence's words from 0, and leave an empty line between sentences only."
            )
    is_2012 = len(columns) >= 12 and not any(map(_BRACKET.fullmatch, columns[8]))
    targets = {
        i: sense if "." in sense else f"{lemma}.{sense}"
        for i, (lemma, sense) in enumerate(zip(lemmas, senses))
        if sense not in _NONE
    }
    ewt = None if is_2012 else _EWT_DOCUMENT.fullmatch(documents[0])
    return Table(
        rows,
        None if all(word.upper() == "[WORD]" for word in words) else words,
        tags,
        targets,
        range(11, len(columns) - 1) if is_2012 else range(8, len(columns)),
        documents[0],
        f"{ewt[1]}-{ewt[2]}-{int(parts[0][:9]) + 1:04d}" if ewt else "",
    )
