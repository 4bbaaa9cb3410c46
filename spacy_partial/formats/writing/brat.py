"""A folder for brat: a text and its standoff file for each document, and the project's labels."""

import re
from collections.abc import Sequence

from ...annotation.origin import META
from ...tasks import Task
from ..exports import DISCONTINUOUS
from .plain import Plain, tool_label

Pieces = tuple[tuple[int, int], ...]

_LINE = re.compile(r"\S(?:[^\n\r]*\S)?")


def files(plains: Sequence[Plain], task: Task) -> dict[str, str]:
    """By name. The documents are numbered, so that they keep their order."""
    written: dict[str, str] = {}
    entities: set[str] = set()
    relations: set[str] = set()
    for number, plain in enumerate(plains, start=1):
        spans, links = _annotations(plain)
        lines = [_span_line(plain, k, *span) for k, span in enumerate(spans, start=1)]
        lines += [
            f"R{k}\t{label} Arg1:T{source + 1} Arg2:T{target + 1}\n"
            for k, (source, target, label) in enumerate(links, start=1)
        ]
        entities.update(label for _, label in spans)
        relations.update(label for *_, label in links)
        name = str(number).zfill(len(str(len(plains))))
        written |= {f"{name}.txt": plain.text, f"{name}.ann": "".join(lines)}
    rules = [f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>" for label in sorted(relations)]
    rules += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"] * task.nests
    sections = ["[entities]", *sorted(entities), "[relations]", *rules, "[events]", "[attributes]"]
    return written | {"annotation.conf": "\n".join(sections) + "\n"}


def cover_discontinuous(plain: Plain) -> None:
    """brat can say what these words are part of, so they are not unknown."""
    for span in _kept(plain, "spans"):
        for start, end in span["pieces"]:
            plain.known[start:end] = b"\1" * (end - start)


def _kept(plain: Plain, key: str) -> list[dict]:
    kept = plain.doc.user_data.get(META, {}).get(DISCONTINUOUS)
    return list(kept.get(key, ())) if isinstance(kept, dict) else []


def _annotations(plain: Plain) -> tuple[list[tuple[Pieces, str]], list[tuple[int, int, str]]]:
    spans: list[tuple[Pieces, str]] = [((span[:2],), span.label) for span in plain.spans]
    spans += [(_pieces(span["pieces"]), span["label"] or "?") for span in _kept(plain, "spans")]
    links: list[tuple[int, int, str]] = list(plain.relations or ())
    numbers = {pieces: k for k, (pieces, _) in enumerate(spans)}
    for each in _kept(plain, "relations") if plain.relations is not None else ():
        source, target = (numbers.get(_pieces(each[key])) for key in ("source", "target"))
        if source is None or target is None:
            plain.count("Relations left out, since a span of theirs is not written")
        else:
            links.append((source, target, each["label"] or "?"))
    return (
        [(pieces, _name(label, plain)) for pieces, label in spans],
        [(source, target, _name(label, plain)) for source, target, label in links],
    )


def _pieces(listed: Sequence[Sequence[int]]) -> Pieces:
    return tuple((start, end) for start, end in listed)


def _name(label: str, plain: Plain) -> str:
    name = "_".join(tool_label(label).split())
    plain.count("Labels whose spaces became _, since brat allows none", name != tool_label(label))
    return name


def _span_line(plain: Plain, number: int, pieces: Pieces, label: str) -> str:
    """brat has a span in a fragment for each line of the text."""
    lines = [found for piece in pieces for found in _LINE.finditer(plain.text, *piece)]
    offsets = ";".join(f"{line.start()} {line.end()}" for line in lines)
    return f"T{number}\t{label} {offsets}\t{' '.join(line[0] for line in lines)}\n"
