"""Dividing a line into cells, as editors and spreadsheets write them."""

import csv
import re

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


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
