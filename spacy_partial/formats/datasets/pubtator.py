"""PubTator: a title, an abstract, and a line for each mention and each relation.

The bioc library's reader drops a line that it cannot parse, and knows no line numbers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading
from ..exports.passes import Entry, Link, Marked, Pass, tool_labels
from ..sheets import filled

TEXT_LINE = re.compile(r"^([^|\t\n]+?) ?\| ?([ta]) ?\|(.*)", re.M | re.I)
_OFFSET = re.compile(r"\d{1,15}")


@dataclass
class Article:
    """concepts: the spans that mention each; #ID names one span.
    relations: their place, label and two concepts.
    """

    id: str
    where: str
    parts: list[str] = field(default_factory=list)
    spans: list[Marked] = field(default_factory=list)
    concepts: dict[str, list[Marked]] = field(default_factory=lambda: defaultdict(list))
    relations: list[tuple[str, str, str, str]] = field(default_factory=list)

    def add(self, span: Marked, concepts: str) -> None:
        span = span._replace(id=len(self.spans))
        self.spans.append(span)
        for concept in filter(None, {*map(str.strip, re.split(r"[|,;]", concepts))}):
            self.concepts[concept].append(span)


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    articles: list[Article] = []
    for number, line in reading.lines(path):
        where, cells = f"{path}:{number}", filled([cell.strip() for cell in line.split("\t")])
        if text := TEXT_LINE.match(line.lstrip("\ufeff")):
            if not articles or text[2].lower() == "t" or articles[-1].id != text[1].strip():
                articles.append(Article(text[1].strip(), where))
            articles[-1].parts.append(text[3])
        elif not cells:
            continue
        elif len(cells) < 4 or not articles or cells[0] != articles[-1].id:
            raise InputError(
                f"{where}: {quote(line)} belongs to no title above it. Write ID|t|title, then "
                "ID|a|abstract, and then for each mention the ID, start, end, text and type, with "
                "tabs between them."
            )
        elif _OFFSET.fullmatch(cells[1]) and _OFFSET.fullmatch(cells[2]):
            _, start, end, words, label, concepts = [*cells, "", ""][:6]
            articles[-1].add(Marked(int(start), int(end), tool_labels([label]), words), concepts)
        elif re.search(r"[^\W\d]", cells[1]):
            articles[-1].relations.append((where, cells[1], cells[2], cells[3]))
        else:
            raise InputError(f"{where}: {quote(cells[1:3])} are no offsets. Give whole numbers.")
    return entries(articles, path, reading)


def entries(articles: list[Article], path: Path, reading: Reading) -> Iterator[Entry]:
    """A file with no mention at all is one that nobody has annotated."""
    is_annotated = any(article.spans for article in articles)
    for article in articles:
        pass_ = Pass(article.where, article.spans, bool(article.spans), exhaustive=is_annotated)
        meta: dict[str, Any] = {"file": path.name, "id": article.id}
        for where, label, *ends in article.relations:
            source, target = (article.concepts.get(end, []) for end in ends)
            # What is said of two concepts may hold of any pair of their mentions.
            pass_.some_links |= not all(end.startswith("#") for end in ends)
            if len(source) == len(target) == 1:
                pass_.links = [
                    *(pass_.links or ()),
                    Link(source[0].id, target[0].id, tool_labels([label])),
                ]
                continue
            what = "Relations left out, since they name no single pair of mentions; meta keeps them"
            reading.notes.count(what, where)
            places = [[list(span[:2]) for span in spans] for spans in (source, target)]
            kept = {"label": label, "source": places[0], "target": places[1]}
            meta.setdefault("concept_relations", []).append(kept)
        yield Entry(_text(article), [pass_], meta)


def _text(article: Article) -> str:
    """An editor may have left spaces after the title, which the offsets do not count."""
    texts = (" ".join(parts).rstrip() for parts in (article.parts, map(str.rstrip, article.parts)))
    return max(texts, key=lambda text: sum(text[s.start : s.end] == s.text for s in article.spans))
