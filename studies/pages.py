"""A study's report, from its template in this folder."""

from pathlib import Path
from typing import Any

from spacy_partial.workflows import pages


def write_page(template: str, output: Path, **values: Any) -> None:
    pages.write_page(template, output, Path(__file__).parent / "templates", **values)
