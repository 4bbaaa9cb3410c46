"""Predictions as a table with a row for each finding. No cell can act as a formula."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from spacy.tokens import Doc

from ...errors import InputError
from ...formats.texts import Text
from ...overwriting import FileKind, head
from .findings import Found, label_of
from .output import Output

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
_PLACE = ("file", "line")
_FINDING = ("task", "label", "finding", "start", "end", "probability")
_LINK = ("linked", "linked_start", "linked_end")
_CONTEXT = "context"
_REACH = 40  # characters of context on each side

_OPENS_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

# Its label, words, start, end, probability, cells of a link, and context
_Finding = tuple[str, str, int, int, float | None, tuple, str]


def _is_header(names: Sequence[Any]) -> bool:
    """With a column added at the end, the table is someone's work."""
    return tuple(names[:2]) == _PLACE and names[-1] == _CONTEXT and set(_FINDING) < set(names)


class Table(Output):
    needs_columns = True

    def header(self) -> tuple:
        ours = [*_FINDING, *(_LINK if self.has_links else ()), _CONTEXT]
        taken, own = {*_PLACE, *_FINDING, *_LINK, _CONTEXT}, []
        for name in self.columns:
            while name.lower() in taken or name in own:
                name = f"input_{name}"
            own.append(name)
        return (*_PLACE, *map(self.cell, own), *ours)

    def cell(self, text: str) -> str:
        """What to write for a user's text."""
        raise NotImplementedError

    def rows(
        self, texts: Sequence[Text], found: Sequence[list[Found]]
    ) -> Iterator[tuple[tuple, list[_Finding]]]:
        """The cells that begin the rows of one text and task, and the rest of each row."""
        cell, no_link = self.cell, ("", "", "") * self.has_links
        labels: dict[tuple, str] = {}
        for (text, file, line, columns, _), of_text in zip(texts, found):
            if not any(each.marks for each in of_text):
                continue
            own = [cell(_as_text(columns.get(name))) for name in self.columns]
            place, flat = (cell(file), line, *own), text.replace("\n", " ")
            for name, _, marks in of_text:
                rows = []
                for mark in marks:
                    kind, start, end, names, _, probability, _, link = mark
                    if not (label := labels.get(names or (kind, None))):
                        label = labels[names or (kind, None)] = cell(label_of(mark))
                    linked = (cell(text[link[0] : link[1]]), *link) if link else no_link
                    words = cell(text[start:end])
                    context = cell(flat[start - _REACH if start > _REACH else 0 : end + _REACH])
                    rows.append((label, words, start, end, probability, linked, context))
                yield (*place, cell(name)), rows


def _as_text(value: Any) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


class Csv(Table):
    """It joins strings, since `csv.writer` would take half as long as finding the chunks."""

    separator: ClassVar[str] = ","
    kind = FileKind(
        "a table of findings",
        lambda path: _is_header(
            re.split("[,\t]", head(path).decode("utf-8-sig", "replace").splitlines()[0])
        ),
    )

    def cell(self, text: str) -> str:
        """A spreadsheet takes what follows an apostrophe for text."""
        if len(text) > MAX_CELL_CHARACTERS:
            text = _cut(text)
        if not text[:1].isalnum() and _OPENS_FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text = f"'{text}"
        if self.separator in text or '"' in text or "\n" in text or "\r" in text:
            return '"' + text.replace('"', '""') + '"'
        return text

    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> bytes:
        lines, gap = [], self.separator
        for cells, rows in self.rows(texts, found):
            opening = self._joined(cells)
            lines += [
                f"{opening}{label}{gap}{words}{gap}{start}{gap}{end}{gap}"
                f"{'' if probability is None else f'{probability:.4f}'}{gap}"
                f"{self._joined(linked) if linked else ''}{context}\r\n"
                for label, words, start, end, probability, linked, context in rows
            ]
        return "".join(lines).encode()

    @contextmanager
    def writing(self, path: Path) -> Iterator[Callable[[Any], Any]]:
        with path.open("wb") as file:
            header = self.separator.join(self.header())
            file.write(f"{header}\r\n".encode("utf-8-sig"))  # or Excel misreads it
            yield file.write

    def _joined(self, cells: tuple) -> str:
        return self.separator.join([*map(str, cells), ""])


class Tsv(Csv):
    separator = "\t"


def _cut(text: str) -> str:
    return f"{text[: MAX_CELL_CHARACTERS - 2]}\N{HORIZONTAL ELLIPSIS}"


def _holds_findings(path: Path) -> bool:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as workbook:
        [sheet] = workbook.worksheets
        return _is_header(next(sheet.iter_rows(values_only=True)))


class Workbook(Table):
    kind = FileKind("a table of findings", _holds_findings)

    def cell(self, text: str) -> str:
        text = _cut(text) if len(text) > MAX_CELL_CHARACTERS else text
        return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)

    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> list[tuple]:
        return [
            (*cells, *finding, probability and round(probability, 4), *linked, context)
            for cells, rows in self.rows(texts, found)
            for *finding, probability, linked, context in rows
        ]

    @contextmanager
    def writing(self, path: Path) -> Iterator[Callable[[Any], Any]]:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell

        workbook = openpyxl.Workbook(write_only=True)
        sheet, n_rows = workbook.create_sheet("Findings"), 0
        sheet.freeze_panes = "A2"

        def as_text(value: Any) -> Any:
            """openpyxl would take it for a formula or an error."""
            if not (isinstance(value, str) and value.startswith(("=", "#"))):
                return None if value == "" else value
            cell = WriteOnlyCell(sheet, value)
            cell.data_type, cell.quotePrefix = "s", True
            return cell

        def write(rows: list[tuple]) -> None:
            nonlocal n_rows
            if (n_rows := n_rows + len(rows)) > MAX_SHEET_ROWS:
                raise InputError(f"A sheet holds {MAX_SHEET_ROWS:,} rows. Write a .csv file.")
            for row in rows:
                sheet.append(list(map(as_text, row)))

        try:
            write([self.header()])
            yield write
        except BaseException:
            sheet.close()
            raise
        workbook.save(path)
