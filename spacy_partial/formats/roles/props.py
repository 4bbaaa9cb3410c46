"""Roles as CoNLL-2005 and CoNLL-2012 brackets, with a column a predicate."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...errors import InputError, quote
from ...files import files_in
from ..base import Reading, Row, located
from ..separate_text import load_once, text_path
from ..ud.sentences import Sentence, blocks, conllu_doc, read_conllu
from .frames import MORE_OF_PREDICATE, Argument, Frame, role_labels, with_frames
from .props_tables import BRACKET, NONE, Table, read_tables, split_cells

_WORDS = "a file with a token a line, a CoNLL-U file, or a folder of CoNLL-U files"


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
    tables = read_tables(path, reading)
    if not tables:
        raise InputError(f"{path} holds no sentences. Check the file.")
    if not any(table.columns or table.document for table in tables):
        raise InputError(
            f"{path} holds no brackets. Give each predicate a column of cells such as (A0*, * "
            "and *), after all other columns and separated by spaces or tabs."
        )
    for number, (table, doc) in enumerate(zip(tables, _docs(tables, path, reading)), start=1):
        frames = list(_frames(table, path, reading)) if doc else []
        name = table.ud_id or f"{table.document or path.stem}-{number}"
        if doc:
            yield with_frames(doc, frames, path, table.rows[0].line, name, reading)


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
        yield Frame(line, start, end, "" if roleset == "?" else roleset, arguments)


def _brackets(rows: list[Row], column: int, path: Path) -> Iterator[Argument]:
    opened: list[tuple[int, str]] = []
    for i, row in enumerate(rows):
        cell = row.cells[column]
        if cell == "*":
            continue
        with located(path, row.line):
            parts = BRACKET.fullmatch(cell)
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
    text = text_path(path, reading, _WORDS)
    if text.is_dir() or text.suffix.lower() == ".conllu":
        sentences, by_id = load_once(_load_conllu, text, reading)
        if all(table.ud_id for table in tables):
            return [_doc_by_id(table, by_id, path, reading) for table in tables]
        sentences = [each for each in sentences if each.path.stem == path.stem] or sentences
        _check_alignment(tables, [each.words for each in sentences], path, text)
        return [conllu_doc(sentence, reading) for sentence in sentences]
    words = list(blocks(text, reading, split_cells))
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
    return reading.sentence(words, tags=tags and ["" if tag in NONE else tag for tag in tags])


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
