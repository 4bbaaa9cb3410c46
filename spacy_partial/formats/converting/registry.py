"""The formats that `convert` reads, and what each can hold."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ...registry import span_tasks
from ...tasks import TASKS
from ..base import Reading
from ..exports import CHOICES, Entry, brat, doccano, label_studio, prodigy, webanno
from ..native import docbin, jsonl
from ..raw import table, text
from ..roles import propbank, props, up
from ..sheets import WORKBOOKS
from ..tags import conll, slashed
from ..temporal import matres, timeml
from ..ud import conllu
from ..unmarked import UNMARKED
from ..words import kytea, segmented

JSON_FILES = (".jsonl", ".json")
OPTIONS = ("column", "columns", "text", *CHOICES)

Reader = Callable[[Path, Reading], Iterable[Doc | Entry]]


class Format(NamedTuple):
    """suffixes: those that name this format alone. shared: others that it reads in a folder.

    unmarked: what the format means by unmarked text, in words.
    handles: the values of --unmarked that its reader applies itself.
    holds: the tasks that it can hold, or a function that lists them. By default, any.
    divided: a folder's files are parts of one corpus, and not passes over the same texts.
    options: which of `OPTIONS` it uses.
    read_by_extension: the reader when no --format was given, if it is stricter.
    """

    read: Reader
    suffixes: tuple[str, ...]
    shared: tuple[str, ...]
    unmarked: str
    handles: tuple[str, ...] = ()
    read_in_folder: Reader | None = None
    holds: tuple[str, ...] | Callable[[], Iterable[str]] = TASKS.keys
    divided: bool = False
    options: tuple[str, ...] = ()
    read_by_extension: Reader | None = None

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.holds() if callable(self.holds) else self.holds)


def _export(
    parse: Reader, suffixes: tuple[str, ...], shared: tuple[str, ...], *options: str
) -> Format:
    return Format(
        parse, suffixes, shared, "unknown", UNMARKED, holds=span_tasks, options=(*CHOICES, *options)
    )


FORMATS = {
    "conll": Format(
        conll.read,
        (".conll", ".iob", ".iob2", ".bio"),
        (".txt", ".tsv", ".csv"),
        "O is outside, and _ is unknown",
        UNMARKED,
        holds=("chunk", "ner", "tag"),
        options=("columns",),
    ),
    "conllu": Format(
        conllu.read,
        (".conllu",),
        (".conll", ".txt"),
        "unknown",
        ("unknown",),
        holds=("tag", "segment"),
        options=("column",),
        read_by_extension=conllu.read_by_extension,
    ),
    "slashed": Format(slashed.read, (), (".pos", ".txt"), "unknown", ("unknown",), holds=("tag",)),
    "segmented": Format(
        segmented.read, (), (".txt", ".seg", ".utf8"), "unknown", ("unknown",), holds=("segment",)
    ),
    "kytea": Format(kytea.read, (), (".txt", ".part"), "unknown", ("unknown",), holds=("segment",)),
    "jsonl": Format(jsonl.read, (".jsonl",), (".json",), "unknown", ("unknown", "submitted")),
    "spacy": Format(docbin.read, (".spacy",), (), "outside in ordinary gold, unknown among marks"),
    "text": Format(text.read, (), (".txt",), "unknown", ("unknown", "submitted"), text.read_whole),
    "up": Format(up.read, (), (".conllu",), "no predicate or argument", UNMARKED, holds=("srl",)),
    "props": Format(
        props.read,
        (".props", ".gold_skel"),
        (".gold_conll", ".v4_gold_conll", ".v4_gold_skel", ".conll", ".conll05"),
        "no predicate or argument",
        UNMARKED,
        props.read_in_folder,
        holds=("srl",),
        divided=True,
        options=("text",),
    ),
    "propbank": Format(
        propbank.read,
        (),
        (".txt", ".prop"),
        "no predicate or argument",
        UNMARKED,
        holds=("srl",),
        options=("text",),
    ),
    "timeml": Format(
        timeml.read,
        (".tml",),
        (".xml",),
        "no event; unlinked pairs are unknown",
        UNMARKED,
        holds=("temporal",),
    ),
    "matres": Format(
        matres.read,
        (),
        (".txt", ".tsv", ".csv"),
        "no event; unlisted pairs are unknown",
        UNMARKED,
        holds=("temporal",),
        options=("text",),
    ),
    "table": Format(
        table.read,
        WORKBOOKS,
        (".csv", ".tsv"),
        "unknown",
        ("unknown", "submitted"),
        options=("column",),
    ),
    "prodigy": _export(prodigy.parse, (), JSON_FILES),
    "doccano": _export(doccano.parse, (), JSON_FILES),
    # Answers to our questions may be about any task.
    "label-studio": _export(label_studio.parse, (), JSON_FILES, "column")._replace(
        holds=TASKS.keys
    ),
    "brat": _export(brat.parse, (".ann",), (".txt",)),
    "webanno": _export(webanno.parse, (), (".tsv",), "column")._replace(
        read_in_folder=webanno.parse_in_folder
    ),
}
