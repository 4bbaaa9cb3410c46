"""Reports: pages that need no other file, and in which users' text stays text."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ..files import write_text


def write_page(template: str, output: Path, *folders: Path, **values: Any) -> None:
    """`folders` hold templates besides ours."""
    loader = FileSystemLoader([Path(__file__).parent / "templates", *folders])
    environment = Environment(loader=loader, autoescape=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    page = environment.get_template(f"{template}.html.jinja").render(values)
    write_text(output / "report.html", page)
