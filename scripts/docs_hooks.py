"""Lets the manual's tables read the same on GitHub and in MkDocs."""

import re
from typing import Any


def on_page_markdown(markdown: str, **_: Any) -> str:
    """GitHub needs a pipe in a cell's code to be escaped, and MkDocs would show the backslash."""

    def unescape(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda code: code[0].replace("\\|", "|"), row[0])

    return re.sub(r"^\|.*", unescape, markdown, flags=re.M)
