"""The rows of a spreadsheet, saved as xlsx or as text with any ordinary separator."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listing, quote
from ..files import lines_in
from .base import MAX_BYTES, MAX_CHARACTERS, Notes, Reading, Row, check_size

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
WORKBOOKS = (".xlsx", ".xlsm")
_UNREAD = (".xls", ".ods", ".numbers")
MAX_CELLS = 50_000_000  # of a sheet, with the empty ones before a row's last
HEADER_WITHIN = 30  # rows that are not empty

_SEPARATORS = "\t;,|"  # a tie goes to the first, which is rarer in text
_NO_SEPARATOR, _LF = "\x1f", "\n"
# A cell that is quoted whole, or else (in group 1) one that only begins with a quotation mark
_OPENING = re.compile(r'(?<![^\t\n])(?:"(?:[^"]|"")*+"(?![^\t\n])|("[^\t\n]*))')
_OPEN = re.compile(r'"(?:[^"]|"")*+\Z')  # a quoted cell that further lines may close
_FENCE = re.compile(r"^```\w*$")
_BLOCK = 2**18  # characters
_DECLARED = re.compile(r'"?sep=(.)"?[\t;,]*\n', re.IGNORECASE)
_SAMPLE = 1_000  # rows that decide the separator


Alike = Callable[[list[Row], list[Row]], bool]


def tab_cells(line: str) -> list[str]:
    cells = [cell.strip(" ") for cell in line.split("\t")]
    # A spreadsheet quotes a cell that needs it, or all of them. Other quotes are the text's.
    all_quoted = len(cells) > 1 and all(_QUOTED.fullmatch(cell) for cell in cells if cell)
    return [_unquoted(cell, all_quoted) for cell in cells] if '"' in line else cells


def _unquoted(cell: str, always: bool) -> str:
    quoted = _QUOTED.fullmatch(cell)
    if quoted and (always or '"' in quoted[1] or "," in quoted[1]):
        return quoted[1].replace('""', '"')
    return cell


def csv_cells(line: str, separator: str) -> list[str]:
    """Unstripped. A line that the csv module refuses is one cell."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


class _Sheet(NamedTuple):
    title: str
    visible: bool
    rows: list[Row]


def read_rows(
    path: Path,
    encoding: str,
    notes: Notes,
    header: Collection[str] = (),
    strip: bool = True,
    quotes: bool | None = None,
) -> list[Row]:
    """The rows that are not empty, with stripped cells and no empty one at the end.

    Titles and the header are among them. `header` has lower-case names that a header row may
    hold. Such a row settles the separator. Without one, a separator has to divide most rows, or
    else each line is one cell. Without `strip`, cells keep their spaces.
    `quotes` says whether quotation marks enclose cells.
    """
    check_size(path, path.stat().st_size)
    return list(stream_rows(path, encoding, notes, header, strip, quotes))


def stream_rows(
    path: Path,
    encoding: str,
    notes: Notes,
    header: Collection[str] = (),
    strip: bool = True,
    quotes: bool | None = None,
) -> Iterator[Row]:
    """Those of `read_rows`. Only a workbook is held whole."""
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"{path} cannot be read. Save it as .xlsx or as CSV.")
    if path.suffix.lower() in WORKBOOKS:
        sheets = _chosen_sheets(path, notes, header, None, strip)
        return (row for sheet in sheets for row in sheet.rows)
    declared = _DECLARED.match(_opening(_unfenced(path, encoding)))

    def lines() -> Iterator[str]:
        every = _unfenced(path, encoding)
        return chain([_LF], islice(every, 1, None)) if declared else every

    opening = _opening(lines())
    separator = declared[1] if declared else _separator(opening, header)
    if quotes is False:
        return _tidied(_plain_rows(lines(), separator), strip)
    has_tabs = separator in ("\t", _NO_SEPARATOR)
    settled = _with_settled_quotes(lines, path, quotes, notes) if has_tabs else lines()
    first = opening.lstrip().partition(_LF)[0]  # it shows whether a space follows each separator
    return _tidied(_quoted_rows(settled, separator, strip or f"{separator} " in first, path), strip)


def _unfenced(path: Path, encoding: str) -> Iterator[str]:
    """A table may be copied from a chat with its code fence."""
    lines = lines_in(path, encoding)
    first = next(lines)
    lines = chain([first], lines)
    return (_FENCE.sub("", line) for line in lines) if first.startswith("```") else lines


def _opening(lines: Iterator[str]) -> str:
    """Enough of a file to show its separator."""
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        if (size := size + len(line)) > _BLOCK and (
            len(taken) > 4 * _SAMPLE or size > MAX_CHARACTERS
        ):
            break
    return "".join(taken)


def _blocks(lines: Iterator[str]) -> Iterator[str]:
    """Whole lines, with no space before a cell's quotation mark. None ends in a quoted cell."""
    block = ""
    while more := "".join(islice(lines, _SAMPLE + block.count(_LF))):
        block += re.sub(r'(?<![^\t\n]) +(?=")', "", more) if '"' in more else more
        strays = (cell for cell in _OPENING.finditer(block) if cell[1]) if '"' in block else ()
        if len(block) > MAX_CHARACTERS or not any(
            _OPEN.match(block, cell.start()) for cell in strays
        ):
            yield block
            block = ""
    yield block


def _with_settled_quotes(
    lines: Callable[[], Iterator[str]], path: Path, quotes: bool | None, notes: Notes
) -> Iterator[str]:
    """Files with tabs are often written with no quoting, and then a quotation mark is text."""
    with_quotes = (block for block in _blocks(lines()) if '"' in block)
    has_strays = any(cell[1] for block in with_quotes for cell in _OPENING.finditer(block))
    first = 1
    for block in _blocks(lines()):
        long = [cell for cell in _OPENING.finditer(block) if _LF in cell[0]]
        # A cell seldom holds a tab, and a program that quotes leaves no stray quotation mark.
        doubtful = [cell for cell in long if ("\t" in cell[0]) != has_strays]
        for cell in doubtful[:1] if quotes is None else ():
            raise stray_quote(f"{path}:{first + block.count(_LF, 0, cell.start())}", cell[0][1:-1])
        if has_strays and not quotes:
            settled = re.sub(r"[^\t\n]+", lambda cell: _in_quotes(cell[0]), block)
        else:
            for cell in long[:1]:
                where = f"{path}:{first + block.count(_LF, 0, cell.start())}"
                notes.count("Cells in quotation marks that hold several lines", where, len(long))
            settled = _OPENING.sub(lambda cell: _in_quotes(cell[1]) if cell[1] else cell[0], block)
        first += block.count(_LF)
        yield from io.StringIO(settled)


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if '"' in cell else cell


def stray_quote(where: str, cell: str) -> InputError:
    return InputError(
        f"{where}: a quotation mark opens a cell of several lines, {quote(cell)}. Add --no-quotes "
        "if the marks are part of the text, or --quotes if it is one cell. Or save the file as "
        ".xlsx."
    )


def read_sheets(
    path: Path,
    encoding: str,
    notes: Notes,
    header: Collection[str],
    alike: Alike,
    quotes: bool | None = None,
) -> dict[str, list[Row]]:
    """As `read_rows`, with each further sheet that is `alike` the best one. Keys name the place."""
    if path.suffix.lower() not in WORKBOOKS:
        return {str(path): read_rows(path, encoding, notes, header, quotes=quotes)}
    sheets = _chosen_sheets(path, notes, header, alike)
    return {_place(path, sheet) if sheets[1:] else str(path): sheet.rows for sheet in sheets}


def text_lines(path: Path, reading: Reading) -> list[tuple[int, str]]:
    """A file's lines with their numbers. Those of a workbook have tabs between the cells."""
    if path.suffix.lower() not in (*WORKBOOKS, *_UNREAD):
        return reading.lines(path)
    rows = dict(read_rows(path, reading.encoding, reading.notes))
    margin = min((next(k for k, c in enumerate(row) if c) for row in rows.values()), default=0)
    rows = {n: row[margin:] for n, row in rows.items()}
    width = max(map(len, rows.values()), default=0)
    cells = ((n, rows.get(n, [])) for n in range(1, max(rows, default=0) + 1))
    return [
        (n, "\t".join([*(" ".join(cell.split()) for cell in row), *[""] * (width - len(row))]))
        for n, row in cells
    ]


def first_lines(path: Path) -> list[str]:
    """Of a workbook's fullest sheet, with tabs between the cells."""
    sheets = [sheet.rows for sheet in _sheets(path, _SAMPLE) if sheet.visible]
    return ["\t".join(row.cells) for row in max(sheets, key=len, default=[])]


def header_row(rows: list[Row], names: Collection[str]) -> int | None:
    """The index of the header that has one of these lower-case names. A title has one cell."""
    heads = enumerate(rows[:HEADER_WITHIN])
    found = [k for k, row in heads if any(cell.strip().lower() in names for cell in row.cells)]
    return min(found, key=lambda k: len(rows[k].cells) == 1, default=None)


def _tidied(rows: Iterator[Row], strip: bool = True) -> Iterator[Row]:
    tidied = (
        Row(line, filled([cell.strip() if strip or cell.isspace() else cell for cell in cells]))
        for line, cells in rows
    )
    return (row for row in tidied if row.cells)


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _plain_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return (Row(n, line.rstrip(_LF).split(separator)) for n, line in enumerate(lines, start=1))


def _quoted_rows(
    lines: Iterable[str], separator: str, padded: bool = True, path: Path | None = None
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=padded and separator != " ", strict=True
    )
    number = 1
    try:
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}:{number}: the quotation marks of this row do not pair up ({error}). Put the "
            'whole cell in quotes and write "" for each one inside, or add --no-quotes.'
        ) from None


def _separator(text: str, header: Collection[str]) -> str:
    scores = {}
    for separator in _SEPARATORS:
        try:
            rows, well_quoted = _sample(_quoted_rows(io.StringIO(text), separator)), True
        except InputError:
            rows, well_quoted = _sample(_plain_rows(io.StringIO(text), separator)), False
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        named = header_row(rows, header)
        # Text seldom holds a tab, so ragged rows and long titles are no evidence against one.
        regular = widths.total() if separator == "\t" else max(widths.values(), default=0)
        if named is not None and len(rows[named].cells) > 1:
            scores[separator] = (True, regular, well_quoted)
        elif named is None and regular * (4 if separator == "\t" else 2) > len(rows):
            scores[separator] = (False, regular, well_quoted)
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _sample(rows: Iterator[Row]) -> list[Row]:
    """These keep their empty cells, which show the separator."""
    return list(islice((row for row in rows if any(map(str.strip, row.cells))), _SAMPLE))


def _chosen_sheets(
    path: Path, notes: Notes, header: Collection[str], alike: Alike | None, strip: bool = True
) -> list[_Sheet]:
    """The first visible sheet with the header, or else the fullest. A cover sheet is common."""

    def rank(sheet: _Sheet) -> tuple[bool, bool, int]:
        named = header_row(sheet.rows, header) is not None
        return sheet.visible, named, 0 if named else sum(len(row.cells) for row in sheet.rows)

    check_size(path, path.stat().st_size)
    sheets = [sheet for sheet in _sheets(path, strip=strip) if sheet.rows]
    if not sheets:
        return []
    best = max(sheets, key=rank)
    chosen = [s for s in sheets if s is best or (alike and s.visible and alike(best.rows, s.rows))]
    why = f"since only one is read, here {quote(best.title)}"
    if chosen[1:]:
        notes.say(f"Sheets of {path} that are read: {listing(quote(s.title) for s in chosen)}.")
        why = "since they are hidden or lack the header"
    for sheet in sheets:
        if sheet not in chosen:
            notes.count(f"Sheets left out, {why}", _place(path, sheet))
    return chosen


def _place(path: Path, sheet: _Sheet) -> str:
    return f"{path}, sheet {quote(sheet.title)}"


def _sheets(path: Path, n_rows: int | None = None, strip: bool = True) -> list[_Sheet]:
    import openpyxl

    sheets = []
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs write wrong ones
                values = islice(sheet.iter_rows(values_only=True), n_rows)
                rows = _tidied(_sheet_rows(path, values), strip)
                sheets.append(_Sheet(sheet.title, sheet.sheet_state == "visible", list(rows)))
    except (InputError, PermissionError):
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part causes
        cause = error.__cause__ or error  # such as an XML entity, which is never expanded
        raise InputError(
            f"{path} is not an xlsx workbook, or is damaged or has a password ({cause}). Save it "
            "again as .xlsx or as CSV."
        ) from None
    return sheets


def _sheet_rows(path: Path, values: Iterator[tuple[object, ...]]) -> Iterator[Row]:
    n_cells = 0
    for number, cells in enumerate(values, start=1):
        n_cells += len(cells) + 1
        if n_cells > MAX_CELLS:
            raise InputError(f"{path} has a sheet of over {MAX_CELLS:,} cells. Divide it.")
        yield Row(number, list(map(_cell_text, cells)))


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("_x000D_", "\r").replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
