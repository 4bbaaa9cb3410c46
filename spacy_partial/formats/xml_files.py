"""XML and zip archives from strangers: no entity is expanded, and sizes have limits."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl, Locator

from ..errors import InputError, quote
from ..files import read_text
from .base import check_size

MAX_DEPTH = 200  # elements within elements

_DECLARATION = re.compile(r"^<\?xml[^>]*>")


class Handler(ContentHandler):
    """A subclass calls these methods from its own."""

    locator: Locator
    depth = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"Elements are nested more than {MAX_DEPTH} deep. Correct the file.")

    def endElement(self, name: str) -> None:
        self.depth -= 1

    def skippedEntity(self, name: str) -> None:
        raise InputError(f"The entity &{name}; is unknown. Write the character itself.")


def read_xml(path: Path | Any, encoding: str, handler: Handler | None = None) -> str:
    """Check a file, or a member of an archive. Returns its XML, which any parser may then read."""
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    if isinstance(path, Path):
        check_size(path, path.stat().st_size)
    # Old files name a DTD. The parser never fetches it, so that needs no refusal.
    parser, handler = create_parser(forbid_external=False), handler or Handler()
    handler.locator = parser
    parser.setContentHandler(handler)
    xml = read_text(path, encoding)
    try:
        parser.feed(xml)
        parser.close()
    except SAXParseException as error:
        line, column = error.getLineNumber() or 1, error.getColumnNumber() or 0
        near = xml.split("\n")[line - 1][max(column - 20, 0) : column + 30]
        raise InputError(
            f"{path}:{line}: this is not well-formed XML ({error.getMessage()}), near "
            f"{quote(near)}. Close every tag, write & as &amp; and < as &lt;, and put nothing "
            "before <?xml."
        ) from None
    except DefusedXmlException as error:
        raise InputError(
            f"{path}:{parser.getLineNumber()}: this XML defines the entity "
            f"{quote(getattr(error, 'name', ''))}, which is unsafe to expand. Remove the "
            "definition, and write its text in place."
        ) from None
    except InputError as error:
        raise InputError(f"{path}:{parser.getLineNumber()}: {error}") from None
    return _DECLARATION.sub("", xml)  # the encoding that it names no longer holds


def zipped(path: Path) -> Iterator[zipfile.Path]:
    """An archive's visible files. Archives within it are not opened."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            names = sorted(archive.namelist())
            members = (zipfile.Path(archive, name) for name in names)
            yield from (each for each in members if each.is_file() and each.name[:1] != ".")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(f"{path} cannot be unzipped ({error}). Download it again.") from None
