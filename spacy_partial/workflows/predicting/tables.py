"""Predictions as a table with a row for each finding. No cell can act as a formula."""

import csv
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


def _is_header(names: Sequence[Any]) -> bool:
    """With a column added at the end, the table is someone's work."""
    return tuple(names[:2]) == _PLACE and names[-1] == _CONTEXT and set(_FINDING) < set(names)


class Table(Output):
    needs_columns = True

    def header(self) -> list[str]:
        ours = [*_FINDING, *(_LINK if self.has_links else ()), _CONTEXT]
        taken, own = {*_PLACE, *_FINDING, *_LINK, _CONTEXT}, []
        for name in self.columns:
            while name.lower() in taken or name in own:
                name = f"input_{name}"
            own.append(name)
        return [*_PLACE, *map(self.cell, own), *ours]

    def cell(self, text: str) -> Any:
        """What to write for a user's text."""
        raise NotImplementedError

    def rows(self, texts: Sequence[Text], found: Sequence[list[Found]]) -> Iterator[tuple]:
        cell, no_link = self.cell, ("", "", "") * self.has_links
        for (text, file, line, columns, _), of_text in zip(texts, found):
            if not any(each.marks for each in of_text):
                continue
            own = [cell(_as_text(columns.get(name))) for name in self.columns]
            place, flat = (cell(file), line, *own), text.replace("\n", " ")
            for name, _, marks in of_text:
                name = cell(name)
                for mark in marks:
                    _, start, end, _, _, probability, _, link = mark
                    yield (
                        *(*place, name, cell(label_of(mark)), cell(text[start:end]), start, end),
                        None if probability is None else round(probability, 4),
                        *((cell(text[link[0] : link[1]]), *link) if link else no_link),
                        cell(flat[max(start - _REACH, 0) : end + _REACH]),
                    )


def _as_text(value: Any) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


class _Lines(list):
    write = list.append


class Csv(Table):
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
        return f"'{text}" if _OPENS_FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> bytes:
        return self._encoded(self.rows(texts, found))

    @contextmanager
    def writing(self, path: Path) -> Iterator[Callable[[Any], Any]]:
        with path.open("wb") as file:
            file.write("\ufeff".encode() + self._encoded([self.header()]))  # or Excel misreads it
            yield file.write

    def _encoded(self, rows: Any) -> bytes:
        csv.writer(lines := _Lines(), delimiter=self.separator).writerows(rows)
        return "".join(lines).encode()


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
        return list(self.rows(texts, found))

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
            write([tuple(self.header())])
            yield write
        except BaseException:
            sheet.close()
            raise
        workbook.save(path)
