"""What every reader is given, and helpers that they share."""

import importlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import set_origin
from ..annotation.kinds import OUTER
from ..annotation.origin import META, RAW_TOKENS
from ..errors import InputError, quote
from ..features.graphemes import GraphemeTokenizer
from ..files import read_text
from ..registry import DEFAULT_TASK, TASKS, get_task

MAX_CHARACTERS = 10_000_000  # in one document
MAX_BYTES = 500_000_000  # of a table, an archive or XML, also when it is unpacked
T = TypeVar("T")


class Row(NamedTuple):
    """line: from 1, as a spreadsheet or an editor shows it."""

    line: int
    cells: list[str]


class Notes:
    """What a reader decided or left out, to be said aloud. `verbose` lists every place."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def say(self, note: str) -> None:
        self._places[note] = []

    def count(self, what: str, where: str, n: int = 1) -> None:
        if n:
            self._counts[what] += n
            places = self._places.setdefault(what, [])
            if self._verbose or not places:
                places.append(f"{where} ({n:,} times)" if self._verbose and n > 1 else where)

    def lines(self) -> list[str]:
        lines = []
        for note, places in self._places.items():
            if not places:
                lines.append(note)
            elif self._verbose:
                lines.append("\n  ".join([f"{note}: {self._counts[note]:,}", *places]))
            else:
                lines.append(f"{note}: {self._counts[note]:,} (the first at {places[0]})")
        return lines

    def hint(self) -> list[str]:
        """For a command that has the flag."""
        hidden = any(n > 1 and "left out" in what for what, n in self._counts.items())
        return ["Add --verbose to list all that is left out."] * (hidden and not self._verbose)


@dataclass
class LeftOut:
    """What the inputs hold, and another --task would keep."""

    relations: bool = False
    inner_spans: bool = False


@dataclass
class Reading:
    """How to read. `unmarked` is None for the format's own meaning.

    task: a task's name. A list, as ner,relation, leaves the first here.
    relation_task: the one for the relations between spans, if they are wanted.
    outer: what is complete is so on the outer level only. `unmarked` may list it.
    text: the file or folder with the words, for formats that keep them apart from the labels.
    column: the CoNLL-U column with the tags, a table's or a tool's with the texts, or a layer.
    align, overlaps, offsets: for exports; None is the default (docs/reference/formats/exports.md).
    own_labels: unmarked text in each input speaks only for the labels that this input uses.
    drop_contradictions: a span whose offsets do not fit is counted, and is no error.
    source, by: the kind of maker of all the marks, and a name for all inputs or one for each.
    label_names: the file that names tags which are numbers.
    files: all that are being read.
    quotes: whether quotation marks enclose a table's cells, if the user said so.
    put_off: if it is a list, texts with no marks go there with their meta, and are not tokenised.
    loaded: what was read from `text` so far. A new Reading reads a changed file afresh.
    """

    nlp: Language
    task: str | None = None
    unmarked: str | None = None
    encoding: str = "utf-8"
    columns: str | None = None
    text: Path | None = None
    column: str | None = None
    notes: Notes = field(default_factory=Notes)
    align: str | None = None
    overlaps: str | None = None
    offsets: str | None = None
    own_labels: bool = False
    drop_contradictions: bool = False
    source: str | None = None
    by: Sequence[str] = ()
    label_names: Path | None = None
    relation_task: str | None = None
    quotes: bool | None = None
    outer: bool = False
    put_off: list[tuple[str, dict[str, Any]]] | None = None
    loaded: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    files: Sequence[Path] = field(default=(), init=False, repr=False, compare=False)
    left_out: LeftOut = field(default_factory=LeftOut, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.task:
            self.task, joining = listed_tasks(self.task)
            self.relation_task = joining or self.relation_task
        if OUTER.name in (listed := (self.unmarked or "").replace(",", " ").split()):
            listed.remove(OUTER.name)
            self.outer, self.unmarked = True, ",".join(listed) or "outside"

    @property
    def span_task(self) -> str:
        """The task that a tool's spans belong to."""
        return self.task if self.task and self.task != self.relation_task else DEFAULT_TASK

    @property
    def tasks(self) -> list[str]:
        """All that were named."""
        return list(dict.fromkeys(filter(None, [self.task, self.relation_task])))

    def lines(self, path: Path) -> list[tuple[int, str]]:
        return list(enumerate(read_text(path, self.encoding).split("\n"), start=1))

    def text_for(self, path: Path, wanted: str) -> Path:
        """The second input, for a file that holds labels and no words."""
        if self.text is None:
            raise InputError(f"{path} has labels but no text. Add --text with {wanted}.")
        if not self.text.exists():
            raise InputError(f"--text {self.text} does not exist. Name {wanted}.")
        return self.text

    def load_once(self, load: Callable[[Path, "Reading"], T], path: Path) -> T:
        """Hundreds of label files may share one text."""
        if (load, path) not in self.loaded:
            self.loaded[load, path] = load(path, self)
        return self.loaded[load, path]

    def tokenize(self, text: str) -> Doc:
        check_length(len(text))
        return self.nlp.tokenizer(text)

    def raw(self, text: str, where: str, meta: dict[str, Any]) -> list[Doc]:
        """The document for a text with no marks, unless it is put off."""
        if self.put_off is not None and len(text) <= MAX_CHARACTERS:
            self.put_off.append((text, meta))
            return []
        with at(where):
            doc = self.tokenize(text)
        set_origin(doc, where)
        doc.user_data[META] = {**meta, RAW_TOKENS: True}
        return [doc]

    def sentence(self, words: Sequence[str], **attributes: Any) -> Doc:
        """With no `spaces`, spaCy knows that the tokens are given and the text is made up."""
        starts: list[bool | int | None] = [i == 0 for i in range(len(words))]
        return Doc(self.nlp.vocab, list(words), sent_starts=starts, **attributes)


def listed_tasks(listed: str) -> tuple[str, str | None]:
    """The main task of a --task list, and the one among them that joins spans."""
    names = list(dict.fromkeys(filter(None, map(str.strip, listed.split(","))))) or [listed]
    joining = [name for name in names if get_task(name).joins_spans]
    others = [name for name in names if name not in joining]
    if len(names) > 1 and not (len(others) == len(joining) == 1 and TASKS[others[0]].finds_spans):
        raise InputError(
            f"--task is {quote(listed)}. Give one task, or one of spans with the relations between "
            "them, as in ner,relation or span,relation."
        )
    return (others or joining)[0], next(iter(joining), None)


def check_length(n_characters: int) -> None:
    if n_characters > MAX_CHARACTERS:
        raise InputError(
            f"This document has {n_characters:,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Divide it."
        )


def check_size(path: Path | str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{path} holds {n_bytes:,} bytes, and the limit is {MAX_BYTES:,}. Divide it."
        )


def from_extra(module: str) -> Any:
    """A library that only the `formats` extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"This format needs {module}. Run: pip install 'spacy_partial[formats]'"
        ) from None


def trimmed(start: int, end: int, text: str) -> tuple[int, int]:
    """The same stretch with no whitespace at its edges."""
    covered = text[start:end]
    start += len(covered) - len(covered.lstrip())
    return start, start + len(covered.strip())


def located(path: Path, line: int) -> AbstractContextManager[None]:
    return at(f"{path}:{line}")


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place before any complaint about the input."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def from_file(doc: Doc, path: Path, line: int, meta: Mapping[str, Any] | None = None) -> Doc:
    """Record where a document of a foreign format came from."""
    set_origin(doc, f"{path}:{line}")
    doc.user_data[META] = {"file": path.name, "line": line, **(meta or {})}
    return doc


def blank_pipeline(lang: str, graphemes: bool = False) -> Language:
    """With `graphemes`, it has a segmenter's tokenizer, which needs no dictionary package."""
    tokenizer = {"tokenizer": {"@tokenizers": "spacy_partial.GraphemeTokenizer.v1"}}
    try:
        return spacy.blank(lang, config={"nlp": tokenizer} if graphemes else {})
    except ImportError as error:
        raise InputError(
            f"spaCy cannot make a pipeline for the language {quote(lang)}. Give a code such as "
            f"en, de or xx (any language), or install what it asks for: {error}"
        ) from None


def corpus_pipeline(lang: str) -> Language:
    """For commands on corpora, which mostly hold their tokens already."""
    try:
        return blank_pipeline(lang)
    except InputError:
        return blank_pipeline(lang, graphemes=True)


def note_missing_tokenizer(nlp: Language, notes: Notes) -> None:
    """For a `corpus_pipeline` that may have to divide raw text."""
    if isinstance(nlp.tokenizer, GraphemeTokenizer):
        notes.say(f"spaCy's tokenizer for {nlp.lang} is not installed: a token is a character.")


def pipeline_for(task: str | None, lang: str, notes: Notes) -> Language:
    """For reading files of a task, which may hold raw text."""
    if task and get_task(listed_tasks(task)[0]).retokenizes:
        return blank_pipeline(lang, graphemes=True)
    nlp = corpus_pipeline(lang)
    note_missing_tokenizer(nlp, notes)
    return nlp
