"""Scoring a saved pipeline on a corpus."""

import logging
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from ...annotation import Mark
from ...errors import InputError, listing
from ...formats.terms.lists import Term
from ...formats.terms.matching import Match, TermMatcher
from ...overwriting import FileKind, whole_json
from ...pipeline.components import load_pipeline, partial_pipes
from ...pipeline.examples.corpus import Corpus
from ...pipeline.neighbours import load
from ...pipeline.pipe import PartialPipe
from ...progress import progress
from ...stages import Comparison
from ...stages.corpus import in_batches
from .report import Report
from .tally import Tally

logger = logging.getLogger("spacy")


def _holds_scores(path: Path) -> bool:
    scores = whole_json(path)
    are_numbers = all(type(score) in (int, float) for score in scores.values())
    return are_numbers and any(key.endswith("_coverage") for key in scores)


SCORES = FileKind("the scores of evaluate", _holds_scores)


def review(pipeline: str, corpus: Path, terms: Sequence[Term] = ()) -> list[Report]:
    """The pipeline sees the corpus's text, and none of its marks.

    Scores that begin with `before_` are those of the base that it adapts, and `terms_` the list's.
    """
    nlp = load_pipeline(pipeline)
    pipes = partial_pipes(nlp)
    listed = _of_terms(nlp, pipes, corpus, terms) if terms else []
    reports = _reports(nlp, pipes, corpus)
    if not (base := nlp.config["paths"].get("base")):
        return reports + listed
    try:
        earlier = load(base)
    except InputError:
        logger.warning("The base pipeline, %s, is gone, so there are no scores from before.", base)
        return reports + listed
    # A correcting component can score the base's tags, which lie where it writes its own.
    scorers = {p.name: p for p in pipes if p.task.stages[0].features.correction}
    scorers.update({pipe.name: pipe for pipe in partial_pipes(earlier)})
    before = _reports(earlier, list(scorers.values()), corpus)
    return _renamed(before, "before_{}", "{}, before adapting", by_label=True) + reports + listed


def _reports(nlp: Language, pipes: list[PartialPipe], corpus: Path) -> list[Report]:
    """A tagger is scored on the corpus's tokens, and again on the tokenizer's."""

    def reports(pipes: list[PartialPipe], gold_tokens: bool) -> list[Report]:
        examples = Corpus(corpus, gold_tokens=gold_tokens)(nlp) if pipes else []
        docs = progress(nlp.pipe(eg.predicted for eg in examples), "Predicting", len(examples))
        predicted = [Example(doc, example.reference) for doc, example in zip(docs, examples)]
        return [report for pipe in pipes for report in _of_pipe(pipe, predicted)]

    results = reports(pipes, gold_tokens=False)
    if any(pipe.task.retokenizes for pipe in pipes):
        return results
    taggers = [pipe for pipe in pipes if pipe.task.gold_tokens]
    on_gold = reports(taggers, gold_tokens=True)
    on_raw = [r for r in results if any(r.comparison in pipe.task.comparisons for pipe in taggers)]
    others = [report for report in results if report not in on_raw]
    return on_gold + _renamed(on_raw, "{}_raw", "{} on the tokenizer's tokens") + others


def _of_pipe(pipe: PartialPipe, examples: list[Example]) -> list[Report]:
    comparisons, first = pipe.task.comparisons, pipe.task.comparisons[0]
    # The last comparison is the one that starts from raw text, and so can repeat a rejected span.
    tallies = {each: Tally(each, pipe.knows, each is comparisons[-1]) for each in comparisons}
    for comparison, *compared in pipe.pairings(examples):
        tallies[comparison].add(*compared)
    return [Report(each, tallies[each], each is first, each is first) for each in comparisons]


def _of_terms(
    nlp: Language, pipes: list[PartialPipe], corpus: Path, terms: Sequence[Term]
) -> list[Report]:
    """The list alone, on the corpus's own tokens."""
    pipes = [pipe for pipe in pipes if pipe.task.finds_spans]
    if not pipes:
        raise InputError("--terms is for entities and chunks, and this pipeline finds neither.")
    matcher, references = TermMatcher(terms, nlp), [eg.reference for eg in Corpus(corpus)(nlp)]
    reports = []
    for pipe in pipes:
        if strange := {label for term in terms for label in term.labels}.difference(pipe.labels):
            logger.warning("%s lacks the list's labels %s.", pipe.name, listing(sorted(strange)))
        tally = Tally(pipe.task.comparisons[0], pipe.knows, True)
        for batch in in_batches(references):
            gold = list(map(pipe.task.marks, references[batch]))
            found = list(map(_as_predictions, map(matcher, references[batch]), gold))
            tally.add(references[batch], gold, found, pipe.labels)
        reports.append(Report(tally.comparison, tally, True, False))
    return _renamed(reports, "terms_{}", "{}, from the term list alone", by_label=True)


def _as_predictions(matches: Sequence[Match], gold: Sequence[Mark]) -> list[Mark]:
    """A term with several labels, or none, is right if it allows the gold one."""
    marked = {
        (m.start, m.end): m.labels
        for mark in gold
        for m in mark.options or (mark,)
        if m.labels and m.kind == "span"
    }
    found = []
    for start, end, labels, _ in matches:
        fitting = [label for label in marked.get((start, end), ()) if label in (labels or [label])]
        found.append(Mark("span", start, end, tuple(fitting or labels)[:1], "model"))
    return found


def _renamed(
    reports: list[Report], name: str, description: str, by_label: bool = False
) -> list[Report]:
    def renamed(old: Comparison) -> Comparison:
        return old._replace(
            name=name.format(old.name), description=description.format(old.description)
        )

    return [Report(renamed(report.comparison), report.tally, by_label, False) for report in reports]
