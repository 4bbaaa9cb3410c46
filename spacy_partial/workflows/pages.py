"""Reports: pages that need no other file, and in which users' text stays text."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ..files import write_text


def write_page(template: str, output: Path, *folders: Path, **values: Any) -> None:
    """`folders` hold templates besides ours."""
    write_text(output / "report.html", render_page(template, *folders, **values))


def render_page(template: str, *folders: Path, **values: Any) -> str:
    loader = FileSystemLoader([Path(__file__).parent / "templates", *folders])
    environment = Environment(loader=loader, autoescape=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    return environment.get_template(f"{template}.html.jinja").render(values)
