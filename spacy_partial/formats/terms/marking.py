"""Marking a corpus from a term list, beside the marks that it has."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.attrs import LIKE_NUM
from spacy.language import Language
from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...annotation.origin import origin_of
from ...errors import InputError, counted, listing, quote
from ...files import files_in, read_text
from ...overwriting import refuse_overwriting
from ...progress import progress
from ...registry import DEFAULT_TASK, span_tasks
from ...stages.constraints import OVERRIDDEN
from ...stages.corpus import encode_in_batches
from ...tasks import Task, get_task, tasks_held
from ..base import Notes, Reading, corpus_pipeline, note_missing_tokenizer
from ..converting.convert import convert
from ..converting.naming import name_of_each
from ..corpus import CORPUS, corpus_files, read_corpus
from ..summary import check_and_describe
from .lists import Layout, Term, read_terms
from .matching import Match, TermMatcher, is_unspaced, longest, pieces, spelling

_SHOWN = 8  # doubtful terms of each kind
_OFTEN = 30  # matches. So many make a term doubtful if it is also...
_OFTEN_TOKENS = 500  # ...one token in this many, and...
_OFTEN_SHARE = 20  # ...one match in this many


def match_corpus(
    lists: Sequence[Path],
    corpus: Path,
    output: Path,
    task_name: str | None,
    label: str | None,
    lang: str,
    encoding: str,
    names: Sequence[str] = (),
    layout: Layout | None = None,
    verbose: bool = False,
) -> tuple[list[Doc], list[str]]:
    """The corpus with the lists' marks, and what there is to say about them.

    Lists with one name, or with none, are read as one.
    """
    if task_name and not get_task(task_name).finds_spans:
        other = " For words, `spacy partial ask --terms` finds where to ask."
        raise InputError(
            f"A term list marks spans, and the task {task_name} has other marks. Give --task "
            f"{' or '.join(span_tasks())}.{other if get_task(task_name).retokenizes else ''}"
        )
    notes = Notes(verbose)
    by_name: dict[str | None, list[Term]] = defaultdict(list)
    for path, name in zip(lists, name_of_each(names, len(lists), "list")):
        by_name[name] += read_terms(path, encoding, notes, label, layout or Layout())
    refuse_overwriting(lists, output, CORPUS)
    nlp = corpus_pipeline(lang)
    if _is_text(corpus):
        _require_utf8(corpus)
        note_missing_tokenizer(nlp, notes)
        docs = convert([corpus], "text", Reading(nlp), False, output)
    else:
        refuse_overwriting(corpus_files(corpus), output, CORPUS)
        docs = read_corpus(corpus, nlp)
    held = [task.name for task in tasks_held(docs) if task.finds_spans]
    if len(held) > 1 and not task_name:
        raise InputError(f"{corpus} holds several tasks. Choose with --task {' or '.join(held)}.")
    task = get_task(task_name or (held or [DEFAULT_TASK])[0])
    found = []
    for name, terms in by_name.items():
        matches = mark_terms(docs, terms, task, nlp, notes, name)
        first, *rest = describe_matches(terms, matches, docs, nlp)
        found += [f"{name}: {first}" if name else first, *rest]
    return docs, [*found, *notes.lines(), *notes.hint(), *check_and_describe(docs)]


def _is_text(corpus: Path) -> bool:
    suffixes = {file.suffix.lower() for file in files_in(corpus)}
    return suffixes.isdisjoint([".spacy", ".jsonl"]) and bool(suffixes & {".txt", ".text", ""})


def _require_utf8(corpus: Path) -> None:
    """A list from a spreadsheet is often in another encoding than the text."""
    try:
        for file in files_in(corpus, ".txt") if corpus.is_dir() else filter(Path.exists, [corpus]):
            read_text(file)
    except InputError as error:
        raise InputError(
            f"{error} In `match`, --encoding is the list's, so first make a corpus with `spacy "
            "partial convert --format text --encoding ...`."
        ) from None


def mark_terms(
    docs: Sequence[Doc],
    terms: Sequence[Term],
    task: Task,
    nlp: Language,
    notes: Notes,
    by: str | None = None,
) -> list[Match]:
    """Add a span from a list wherever a term is found. Returns the matches that were kept.

    A list with a name takes no notice of other makers' marks.
    """
    matcher = TermMatcher(terms, nlp)
    said, earlier, found = [], [], []
    for doc in progress(docs, "Documents searched", len(docs)):
        whole, inside = matcher.candidates(doc)
        marks = [m for m in task.marks(doc) if m.by == by or (not by and m.source == "person")]
        said.append([mark for mark in marks if not _is_match(mark)])
        earlier.append([Match(*mark[1:4]) for mark in marks if _is_match(mark)])
        found.append(whole)
        if inside:
            # Where a match on whole tokens is as long, nothing is lost.
            lost = {match[:2] for match in longest([*whole, *inside])} - {m[:2] for m in whole}
            _note(notes, "Matches left out, since they end inside a token", doc, lost)
            text = doc.text
            if any(is_unspaced(text[max(start - 1, 0) : end + 1]) for start, end in lost):
                notes.say(
                    "Some of those are in text without spaces. Give its --lang, such as zh or ja, "
                    "wherever it is divided into tokens."
                )
    # A longer match that a person rules out must not take a shorter one with it.
    found = found if by else _agreeing(docs, task, said, found, notes)
    kept = []
    for doc, others, old, new in zip(docs, said, earlier, found):
        matches = longest([*old, *new])
        lost = {match[:2] for match in old} - {match[:2] for match in matches}
        _note(notes, "Marks of an earlier list that an overlapping term replaces", doc, lost)
        if new or len(matches) < len(old):
            settled = {mark[1:3] for mark in others if _is_settled(mark)}
            annotation = Annotation(doc, task.name)
            marks = [mark for mark in annotation.marks if mark.by != by or not _is_match(mark)]
            annotation.clear().add(
                marks + [_as_mark(m, by) for m in matches if m[:2] not in settled]
            )
        kept += [match for match in matches if match.terms]
    return kept


def _note(notes: Notes, what: str, doc: Doc, extents: set[tuple[int, int]]) -> None:
    text = doc.text if extents else ""
    for start, end in sorted(extents):
        notes.count(what, f"{origin_of(doc)}, {quote(text[start:end])}")


def _is_settled(mark: Mark) -> bool:
    """Whether a list that agrees with this mark has nothing to add."""
    return mark.kind == "span" and mark.source == "person" and len(mark.labels) == 1


def _is_match(mark: Mark) -> bool:
    return mark.kind == "span" and mark.source == "list"


def _as_mark(match: Match, by: str | None = None) -> Mark:
    return Mark("span", match.start, match.end, match.labels, "list", by=by)


def _agreeing(
    docs: Sequence[Doc], task: Task, said: list[list[Mark]], found: list[list[Match]], notes: Notes
) -> list[list[Match]]:
    """The longest matches that the other marks allow. A model's marks give way in training."""
    # Only spans are settled between lists, so a list's other marks stand like a person's.
    firm = [
        [
            m._replace(source="person") if m.source == "list" and not m.traits.exhaustive else m
            for m in doc_marks
        ]
        for doc_marks in said
    ]
    found, pending = list(found), [k for k in range(len(docs)) if said[k] and found[k]]
    while pending:
        marks = [[*firm[k], *map(_as_mark, longest(found[k]))] for k in pending]
        lost, offset = defaultdict(set), 0
        for batch, problem in encode_in_batches(task.stages[0], [docs[k] for k in pending], marks):
            for doc, mark, reason in problem.skipped:
                if reason == OVERRIDDEN and _is_match(mark):
                    lost[pending[offset + doc]].add((mark.start, mark.end))
            offset += len(batch)
        for k, extents in lost.items():
            _note(notes, "Matches that a person's mark overrules", docs[k], extents)
            found[k] = [match for match in found[k] if match[:2] not in extents]
        pending = [k for k in lost if found[k]]
    return found


def describe_matches(
    terms: Sequence[Term], matches: Sequence[Match], docs: Sequence[Doc], nlp: Language
) -> list[str]:
    """What was found, and the terms that a person should look at again."""
    first: dict[str, Term] = {}
    for term in terms:
        known = first.setdefault(key := spelling(term.text), term)
        if known.labels != term.labels:
            first[key] = known._replace(labels=tuple(sorted({*known.labels, *term.labels})))
    counts = Counter(key for match in matches for key in {spelling(t.text) for t in match.terms})
    by_label = Counter("|".join(match.labels) or "no label" for match in matches)
    shares = listing((f"{n:,} {label}" for label, n in by_label.most_common()), 30)
    found = f"{len(counts):,} of {counted(len(first), 'term')}"
    lines = [f"Found {found}, {counted(len(matches), 'time')} in all"]
    lines[0] += f": {shares}." if matches else ". Check the list's columns, and --lang."
    often = max(_OFTEN, sum(map(len, docs)) / _OFTEN_TOKENS, len(matches) / _OFTEN_SHARE)
    doubts = defaultdict(list)
    for key in sorted(first, key=lambda key: -counts[key]):
        term, shown = first[key], quote(first[key].text)
        if len(term.labels) > 1:
            shown += f" as {'|'.join(term.labels)}"
            doubt = "Terms with several labels, marked as one or another"
        else:
            doubt = "" if term.pattern or term.expression else _doubt(term.text, nlp)
            doubt = doubt or "Terms that match very often" * (counts[key] >= often)
        if doubt:
            doubts[doubt].append(f"{shown} ({term.origin}), found {counted(counts[key], 'time')}")
    for doubt, shown_terms in doubts.items():
        some = " Those found most:" * (len(shown_terms) > _SHOWN)
        lines.append("\n  ".join([f"{doubt}: {len(shown_terms):,}.{some}", *shown_terms[:_SHOWN]]))
    if doubts:
        lines.append("These doubtful terms are used. Remove any that is often something else.")
    return lines


def _doubt(text: str, nlp: Language) -> str:
    vocab: Any = nlp.vocab  # its function alone, since a lexeme for each term would be slow
    if not any(map(str.isalpha, text)) or vocab.lex_attr_getters[LIKE_NUM](text):
        return "Terms that are numbers or signs"
    one_letter = len(text) == 1 and text.lower() != text.upper()
    if one_letter or all(piece.lower() in nlp.Defaults.stop_words for piece in pieces(text)):
        return "Terms that are common words or single letters"
    return ""
