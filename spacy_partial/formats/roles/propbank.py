"""PropBank I: pointers into Penn Treebank trees, in a folder or a zip file. NLTK parses both."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, listing, quote
from ...files import files_in, read_text
from ..base import Reading, from_file, located
from ..xml_files import zipped
from .frames import MORE_OF_PREDICATE, Argument, Frame, role_labels, with_frames

_NO_TREE = "Predicates whose tree is absent, skipped"
_RELATIVE_TAGS = {"WDT", "WP", "WP$", "WRB"}
_TREES = "the treebank, as a .zip file or a folder of .mrg files"
_EMPTY = "-NONE-"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}


class Parse(NamedTuple):
    """before: for each terminal and the end, the number of real words that precede it."""

    tree: Any
    terminals: list[tuple[str, str]]
    before: list[int]


class _Mention(NamedTuple):
    """One link of a trace chain."""

    tokens: set[int]
    is_relative: bool


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    try:
        from nltk.corpus.reader.propbank import PropbankInstance
    except ImportError:
        raise InputError(
            "The propbank format needs NLTK. Run: pip install 'spacy_partial[propbank]'"
        ) from None

    text = reading.text_for(path, _TREES)
    sources = reading.load_once(_load_sources, text)
    files: dict[str, dict[int, list[tuple[int, Any]]]] = defaultdict(lambda: defaultdict(list))
    lines = reading.lines(path)
    if not any(line.strip() for _, line in lines):
        raise InputError(f"{path} is empty. Give a line for each predicate.")
    for number, line in lines:
        cells = line.split()
        if not cells or cells[0].startswith("#"):
            continue
        name = _file_name(cells[0])
        if name not in sources and name.endswith(".mrg") and len(cells) > 6:
            reading.notes.count(_NO_TREE, f"{path}:{number}")
            continue
        try:
            instance = PropbankInstance.parse(line)
            if name not in sources or instance.sentnum < 0:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}:{number}: {quote(line)} is no PropBank I line. Give a .mrg file, "
                "sentence, word, annotator, roleset, inflection and pointers, one of them -rel, "
                "separated by spaces: a.mrg 0 1 gold go.01 ----- 0:1-ARG0 1:0-rel"
            ) from None
        files[name][instance.sentnum].append((number, instance))
    if not files:
        raise InputError(f"No line of {path} names a file of {text}. Give --text its trees.")
    for name, sentences in files.items():
        parses = _parse_trees(*sources[name])
        for at, instances in sentences.items():
            first = instances[0][0]
            if at >= len(parses):
                reading.notes.count(_NO_TREE, f"{path}:{first}", len(instances))
                continue
            frames = [_frame(each, parses[at], path, number, reading) for number, each in instances]
            doc = with_frames(_tree_doc(parses[at], reading), frames, reading)
            yield from_file(doc, path, first, {"id": f"{Path(name).stem}-{at}"})


def _frame(instance: Any, parse: Parse, path: Path, line: int, reading: Reading) -> Frame:
    where = f"{path}:{line}"
    with located(path, line):
        if not 0 <= instance.wordnum < len(parse.terminals):
            raise _not_in_tree(f"word {instance.wordnum}")
        at = parse.before[instance.wordnum]
        verb = {token for each in _mentions(instance.predicate, parse) for token in each.tokens}
        if at not in verb or parse.terminals[instance.wordnum][1] == _EMPTY:
            raise _not_in_tree(f"word {instance.wordnum} under {instance.predicate}-rel")
        parts = [
            part
            for pointer, label in instance.arguments
            for part in _parts(_mentions(pointer, parse), label, where, reading)
        ]
    runs = _runs(verb)
    reading.notes.count(MORE_OF_PREDICATE, where, len(runs) - 1)
    start, end = next(run for run in runs if run[0] <= at < run[1])

    # A pointer may name a phrase that holds the verb or another argument. The inner one wins.
    arguments, taken = [], verb
    for tokens, labels in sorted(parts, key=lambda part: len(part[0])):
        if tokens & taken:
            reading.notes.count("Arguments cut around their predicate or another argument", where)
        for i, run in enumerate(_runs(tokens - taken)):
            arguments.append(Argument(*run, _prefixed("C-", labels) if i else labels))
        taken = taken | tokens
    return Frame(where, start, end, instance.roleset, arguments)


def _not_in_tree(what: str) -> InputError:
    return InputError(
        f"This sentence's tree has no {what}. Count words from 0, with empty elements, and give "
        "--text the release of the treebank that was annotated."
    )


def _mentions(pointer: Any, parse: Parse) -> list[_Mention]:
    """The links of a chain that have words."""
    from nltk.corpus.reader.propbank import PropbankChainTreePointer

    mentions = []
    for link in pointer.pieces if isinstance(pointer, PropbankChainTreePointer) else [pointer]:
        pieces = [_node(piece, parse) for piece in getattr(link, "pieces", [link])]
        tokens = {token for piece in pieces for token in piece.tokens}
        if tokens:
            mentions.append(_Mention(tokens, all(p.is_relative for p in pieces if p.tokens)))
    return mentions


def _node(pointer: Any, parse: Parse) -> _Mention:
    if not 0 <= pointer.wordnum < len(parse.terminals):
        raise _not_in_tree(f"node {pointer}")
    position = parse.tree.leaf_treeposition(pointer.wordnum)
    if not 0 <= pointer.height < len(position):
        raise _not_in_tree(f"node {pointer}")
    depth = len(position) - pointer.height - 1
    node = parse.tree[position[:depth]]
    # The pointer should name the node's first word, but need not.
    first = pointer.wordnum
    for level in range(depth, len(position) - 1):
        first -= sum(len(left.leaves()) for left in parse.tree[position[:level]][: position[level]])
    tokens = set(range(parse.before[first], parse.before[first + len(node.leaves())]))
    return _Mention(tokens, node.label().startswith("WH") or node.label() in _RELATIVE_TAGS)


def _parts(
    mentions: list[_Mention], label: str, where: str, reading: Reading
) -> Iterator[tuple[set[int], tuple[str, ...]]]:
    """The words of an argument, and those that refer to it."""
    labels = tuple(sorted({_without_suffix(member) for member in role_labels(label)}))
    if not label:
        raise InputError("A pointer has no role. Write one, as in 0:1-ARG0, or 0:1-? if unknown.")
    if not mentions:
        reading.notes.count("Arguments that are only empty elements, left out", where)
        return
    # A wh-word that stands alone, as in a question, is the argument itself.
    plain = [each for each in mentions if not each.is_relative] or mentions[:1]
    yield {token for each in plain for token in each.tokens}, labels
    for each in mentions:
        if each not in plain:
            yield each.tokens, _prefixed("R-", labels)


def _without_suffix(label: str) -> str:
    numbered = re.match(r"(?i)(ARG[0-9A])-", label)
    return numbered[1] if numbered else label


def _prefixed(prefix: str, labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(prefix + label for label in labels)


def _runs(tokens: set[int]) -> list[tuple[int, int]]:
    groups = groupby(enumerate(sorted(tokens)), lambda pair: pair[1] - pair[0])
    runs = [[token for _, token in group] for _, group in groups]
    return [(run[0], run[-1] + 1) for run in runs]


def _file_name(path: str) -> str:
    """Folders are ignored, since every copy of the treebank arranges them differently."""
    return path.replace("\\", "/").rpartition("/")[2].lower()


def _load_sources(text: Path, reading: Reading) -> dict[str, tuple[str, str]]:
    """For each file name, where it is and what it holds."""
    if text.suffix.lower() == ".zip" and text.is_file():
        files: Iterable[Any] = (file for file in zipped(text) if file.suffix.lower() == ".mrg")
    else:
        files = files_in(text, ".mrg")
    found = [(str(file), read_text(file, reading.encoding)) for file in files]
    if not found:
        raise InputError(f"--text {text} holds no .mrg file. Name {_TREES}.")
    sources: dict[str, tuple[str, str]] = {}
    for place, trees in found:
        other, known = sources.setdefault(_file_name(place), (place, trees))
        if known != trees:
            raise InputError(f"{listing([other, place])} share a name and differ. Remove one.")
    return sources


def _parse_trees(place: str, text: str) -> list[Parse]:
    from nltk import Tree

    parses = []
    for start, end in _tree_extents(text):
        try:
            tree = Tree.fromstring(text[start:end], remove_empty_top_bracketing=True)
            if any(len(node) != 1 for node in tree.subtrees(lambda node: str in map(type, node))):
                raise ValueError
        except ValueError:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{place}:{line}: {quote(text[start:end])} is no tree. Balance its brackets, and "
                "give each word a tag, as in (NN dog)."
            ) from None
        terminals = tree.pos()
        before = list(accumulate((tag != _EMPTY for _, tag in terminals), initial=0))
        parses.append(Parse(tree, terminals, before))
    return parses


def _tree_extents(text: str) -> Iterator[tuple[int, int]]:
    """Each outermost pair of brackets, and whatever is left unbalanced."""
    depth = start = 0
    for bracket in re.finditer("[()]", text):
        start = start if depth else bracket.start()
        depth += 1 if bracket[0] == "(" else -1
        if depth <= 0:
            yield start, bracket.end()
    if depth:
        yield start, len(text)


def _tree_doc(parse: Parse, reading: Reading) -> Doc:
    real = [(word, tag) for word, tag in parse.terminals if tag != _EMPTY]
    words = [_BRACKETS.get(word) or re.sub(r"\\([/*])", r"\1", word) for word, _ in real]
    return reading.sentence(words, tags=[tag for _, tag in real])
