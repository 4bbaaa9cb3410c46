"""Tagging: one label for each token, where the gold may be a set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from spacy.attrs import POS, TAG
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.strings import get_string_id
from spacy.tokens import Doc

from .. import defaults
from ..annotation import Mark, label_set
from ..annotation.marks import BAR, by_precedence
from ..errors import InputError, listing, quote
from ..structures import Allowed, Assignment, Chain, Decoding, Structure
from .base import Comparison, Encoded, Inputs, MarksByDoc, Stage, Task
from .clauses import MISALIGNED, Clause, Skipped, constrain
from .counts import Counts, Verdict
from .features import presets
from .features.columns import Columns
from .features.tokens import Tokens
from .links.scoring import count_links, label_judge, label_sets, link_verdicts
from .outputs.extensions import token_probabilities, write_token_probabilities
from .outputs.findings import as_findings, findings_by_doc

MAX_TAGS = 2_000
MAX_TAGS_WITH_TRANSITIONS = 150  # they cost time in proportion to the square of the number

_OF_WHITESPACE = {"tag": "_SP", "pos": "SPACE"}


@lru_cache(maxsize=32)
def _structure(labels: tuple[str, ...]) -> Structure:
    if len(labels) > MAX_TAGS:
        raise InputError(
            f"There are {len(labels):,} tags ({listing(labels, 5)}), and at most {MAX_TAGS:,} fit. "
            "Check that this column holds tags, or merge the rare ones."
        )
    return Chain(labels) if len(labels) <= MAX_TAGS_WITH_TRANSITIONS else Assignment(labels, ())


class _TaggedTokens(Tokens):
    """What a correcting tagger learns from a Doc depends on its earlier tags too."""

    def fingerprint(self, doc: int) -> bytes:
        return super().fingerprint(doc) + self.docs[doc].to_array(["TAG", "POS"]).tobytes()


class TagStage(Stage):
    name, variables, findings = "tag", "tokens", "tags"
    columns = Columns({"": lambda rows: rows})

    def __init__(self, attribute: str, corrects: bool) -> None:
        self.attribute, self.corrected_column = attribute, attribute if corrects else None
        earlier = [template.replace("@", attribute) for template in presets.EARLIER_TAGS]
        self.presets = {
            **presets.TAGS,
            "words": presets.TAGS["words"] + (earlier if corrects else []),
        }

    def tokens(self, docs: Sequence[Doc]) -> Tokens:
        return _TaggedTokens(docs) if self.corrected_column else Tokens(docs)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks for label in mark.labels}

    def vocabulary(self, labels: Iterable[str]) -> list[str]:
        labels = set(labels)
        if self.attribute == "pos" and (other := labels - UNIVERSAL_TAGS.keys()):
            raise InputError(
                f"token.pos_ holds only universal tags, and not {listing(sorted(other))}. Train on "
                'the upos column, or set attribute = "tag".'
            )
        if self.attribute == "pos" and self.corrected_column:
            labels |= UNIVERSAL_TAGS.keys() - {"", "CONJ", "EOL", "SPACE"}
        return sorted(labels) or ["X"]

    def structure(self, labels: Iterable[str]) -> Structure:
        return _structure(tuple(self.vocabulary(labels)))

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        clauses, skipped = [], []
        for doc, own in enumerate(marks):
            grid = tokens.grid(doc) if own else None
            for mark in own:
                placed = grid and grid.exactly(mark.start, mark.end)
                if placed and len(placed) == 1:
                    labels = frozenset(structure.index[label] for label in mark.labels)
                    clauses.append(
                        Clause(doc, mark, int(tokens.offsets[doc]) + placed[0], (labels,))
                    )
                else:
                    skipped.append(Skipped(doc, mark, MISALIGNED))
        starts = np.flatnonzero(tokens.opens_sentence)
        mask = np.ones((len(tokens), len(structure.labels)), dtype=bool)
        free = Allowed(np.diff(starts, append=len(tokens)), mask)
        allowed, overridden = constrain(structure, free, clauses, tokens.docs, reach=1)
        anchors = np.arange(len(tokens))[:, None]
        return Encoded(anchors, tokens.owners(starts), allowed, skipped + overridden)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """Marks on errors alone would teach that the earlier tag is always wrong. So in a sentence
        with no other marks, the unmarked tokens near one count as read, and found right.
        """
        encoded = self.encode(tokens, marks, structure)
        if not self.corrected_column or not len(tokens):
            return encoded
        ids = [get_string_id(label.replace(BAR, "|")) for label in structure.labels]
        earlier = tokens.attributes([self.corrected_column]) == np.array(ids, dtype=np.uint64)
        mask, passages = encoded.allowed.mask, tokens.passages
        marked, agrees = (~mask).sum(axis=1) > 0, (mask & earlier).sum(axis=1) > 0
        errors = np.flatnonzero(marked & ~np.isin(passages, passages[marked & agrees]))[:, None]
        reach = np.arange(-defaults.CONFIRMED_REACH, defaults.CONFIRMED_REACH + 1)
        near = np.clip(errors + reach, 0, len(tokens) - 1)
        near = near[(passages[near] == passages[errors]) & ~marked[near] & agrees[near]]
        mask = mask.copy()
        mask[near] = earlier[near]
        return replace(encoded, allowed=encoded.allowed.with_mask(mask))

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        return Inputs(self.name, tokens.attributes(columns), tokens.opens_passage)

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> MarksByDoc:
        names, rows = [(label,) for label in structure.labels], np.arange(len(tokens))
        labels = [names[label] for label in decoding.labels.tolist()]
        return findings_by_doc(
            "tag", tokens, (rows, rows), labels, decoding.probabilities, tokens.offsets
        )

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        known, names = np.flatnonzero(~mask.all(axis=1)), np.array(structure.labels)
        marks = [
            Mark(
                "tag",
                int(tokens.starts[row]),
                int(tokens.ends[row]),
                tuple(names[mask[row]].tolist()),
            )
            for row in known
        ]
        return encoded.by_doc(known, marks, len(tokens.docs))

    def judge(self, structure: Structure, gold: Allowed) -> Callable[[np.ndarray], Counts]:
        return label_judge(gold, None)

    def count(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
    ) -> Counts:
        """A tag in the gold set is right. A gold token that the tokenizer missed is wrong."""
        counts = Counts()
        for doc, own, found in zip(docs, gold, predicted):
            said, tags = _by_place(own, found)
            own_counts = count_links(said, tags)
            counts += replace(
                own_counts, variables=max(sum(not t.is_space for t in doc), len(said))
            )
        return counts

    def verdicts(
        self, docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
    ) -> list[Verdict]:
        return [
            Verdict(doc, start, end, tags, outcome)
            for doc, (own, found) in enumerate(zip(gold, predicted))
            for (start, end), tags, outcome in link_verdicts(*_by_place(own, found))
        ]


def _by_place(gold: Sequence[Mark], found: Sequence[Mark]) -> tuple[dict, dict]:
    """A tag is scored like a link with one end."""
    said = label_sets((mark[1:3], mark.labels) for mark in by_precedence(gold))
    return said, {mark[1:3]: mark.labels[0] for mark in found}


class TagTask(Task):
    """`earlier`: whether a tag that an earlier component set is a constraint or a feature."""

    name = "tag"
    factory = "partial_tagger"

    def __init__(self, attribute: str = "tag", earlier: str = "constraint") -> None:
        if attribute not in _OF_WHITESPACE or earlier not in ("constraint", "feature"):
            raise InputError(
                f"The tagger got attribute={quote(attribute)} and earlier={quote(earlier)}. Give "
                '"tag" or "pos", and "constraint" or "feature".'
            )
        self.attribute, self._corrects = attribute, earlier == "feature"
        self._id = TAG if attribute == "tag" else POS
        stage = TagStage(attribute, self._corrects)
        self.stages = (stage,)
        self.comparisons = (Comparison("tag", "tags", stage, 0, stage.count),)

    def token_gold(self, doc: Doc) -> list[Mark]:
        """`A|B` is a set, unless a pipeline of ours wrote it, or it is punctuation."""
        ours = any(token_probabilities(doc, self.attribute))
        return [
            mark
            if ours or "" in mark.labels[0].split(BAR)
            else mark._replace(labels=label_set(mark.labels[0].split(BAR)))
            for mark in self._on_tokens(doc, "person")
        ]

    def constraints(self, doc: Doc) -> list[Mark]:
        marks = super().constraints(doc)
        if self._corrects or not doc.has_annotation(self._id):
            return marks
        # What an earlier run of ours guessed is guessed again.
        return marks + [m for m in self._on_tokens(doc, "list") if m.probability in (None, 1.0)]

    def hide(self, doc: Doc) -> None:
        super().hide(doc)
        for token in doc:
            token.tag, token.pos = 0, 0

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        own, name = as_findings(doc, found), self.attribute
        tags, probabilities = own.label_ids, own.probabilities
        if len(tags) < len(doc):
            said = dict(zip(own.first_tokens, zip(tags, probabilities)))
            otherwise = doc.vocab.strings.add(_OF_WHITESPACE[name]), None
            tags, probabilities = map(list, zip(*(said.get(t.i, otherwise) for t in doc)))
        for token, tag in zip(doc, tags):
            setattr(token, name, tag)
        write_token_probabilities(doc, self.attribute, probabilities)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        return self._on_tokens(doc, "model")

    def _on_tokens(self, doc: Doc, source: str) -> list[Mark]:
        if not doc.has_annotation(self._id):
            return []
        return [
            Mark("tag", token.idx, token.idx + len(token), (tag.replace("|", BAR),), source, p)
            for token, p in zip(doc, token_probabilities(doc, self.attribute))
            if (tag := getattr(token, f"{self.attribute}_")) and not token.is_space
        ]
