"""Tagging: one label for each token, where the gold may be a set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from spacy.attrs import POS, TAG
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from ..annotation import Mark, label_set
from ..annotation.marks import BAR, Firm
from ..errors import InputError, listing, quote
from ..features import presets
from ..features.columns import Correction, FeatureSet
from ..features.tokens import Tokens
from ..problems import Problem
from ..stages import MarksByDoc, TagStage
from ..stages.findings import as_findings
from ..structures import Structure
from .base import Effort, Task
from .outputs import (
    record_group,
    token_predictions,
    token_probabilities,
    token_probability,
    write_record,
)
from .predictions import predictions, record

_CONFIRMED_REACH = 3  # tokens either side of a correction whose earlier tags count as checked
_OF_WHITESPACE = {"tag": "_SP", "pos": "SPACE"}


def _as_on_tokens(structure: Structure) -> dict[str, int]:
    """Each tag as spaCy spells it, with its column."""
    return {label.replace(BAR, "|"): column for label, column in structure.index.items()}


def _kept_as(structure: Structure, earlier: int) -> int | None:
    return {get_string_id(tag): k for tag, k in _as_on_tokens(structure).items()}.get(earlier)


class _AttributeStage(TagStage):
    """Tags for `token.tag_` or `token.pos_`, which an earlier component may have set."""

    def __init__(self, attribute: str, corrects: bool) -> None:
        self._attribute, self._corrects = attribute, corrects
        earlier = [template.replace("@", attribute) for template in presets.EARLIER_TAGS]
        correcting = FeatureSet(
            {**presets.TAGS, "words": presets.TAGS["words"] + earlier},
            correction=Correction(attribute, ("TAG", "POS"), _as_on_tokens, _kept_as),
        )
        super().__init__("tag", "tags", correcting if corrects else None)

    def structure(self, labels: Iterable[str]) -> Structure:
        labels = set(labels)
        if self._attribute == "pos" and (other := labels - UNIVERSAL_TAGS.keys()):
            raise InputError(
                f"token.pos_ holds only universal tags, and not {listing(sorted(other))}. Train on "
                'the upos column, or set attribute = "tag".'
            )
        if self._attribute == "pos" and self._corrects:
            labels |= UNIVERSAL_TAGS.keys() - {"", "CONJ", "EOL", "SPACE"}
        return super().structure(labels)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """Marks on errors alone would teach that the earlier tag is always wrong. So in a sentence
        with no other marks, the unmarked tokens near one count as read, and found right.
        """
        problem = self.encode(tokens, marks, structure)
        if not self._corrects or not len(tokens):
            return problem
        ids = list(map(get_string_id, _as_on_tokens(structure)))
        earlier = tokens.attributes([self._attribute]) == np.array(ids, dtype=np.uint64)
        mask, passages = problem.evidence.mask, tokens.passages
        said = problem.evidence.likeliest()
        marked, agrees = (~said).sum(axis=1) > 0, (said & earlier).sum(axis=1) > 0
        errors = np.flatnonzero(marked & ~np.isin(passages, passages[marked & agrees]))[:, None]
        reach = np.arange(-_CONFIRMED_REACH, _CONFIRMED_REACH + 1)
        near = np.clip(errors + reach, 0, len(tokens) - 1)
        near = near[(passages[near] == passages[errors]) & ~marked[near] & agrees[near]]
        mask = mask.copy()
        mask[near] = earlier[near]
        return problem.given(replace(problem.evidence, mask=mask))


class TagTask(Task):
    """Gives each token a tag, and writes it to the `attribute` "tag" or "pos".

    `earlier` says whether an earlier component's tag is a "constraint", and stands, or a "feature",
    which may be corrected.
    """

    name = "tag"
    factory = "partial_tagger"
    assigns = ("token.tag", "token.pos")
    score_weights: ClassVar = {"tag_acc": 1.0, "tag_known": 0.0}
    extensions = tuple(
        (Token, f"{attribute}_probability", partial(token_probability, attribute))
        for attribute in _OF_WHITESPACE
    )
    effort = Effort(n_labels=17)
    noun, instruction = "tag", "Tag every token"
    corrects = "token.tag"
    gold_tokens = True
    token_gold_rank = 2

    def __init__(self, attribute: str = "tag", earlier: str = "constraint") -> None:
        if attribute not in _OF_WHITESPACE or earlier not in ("constraint", "feature"):
            raise InputError(
                f"The tagger got attribute={quote(attribute)} and earlier={quote(earlier)}. Give "
                '"tag" or "pos", and "constraint" or "feature".'
            )
        self.attribute, self._corrects = attribute, earlier == "feature"
        self._id = TAG if attribute == "tag" else POS
        stage = _AttributeStage(attribute, self._corrects)
        self.stages = (stage,)

    def token_gold(self, doc: Doc) -> list[Mark]:
        """`A|B` is a set, unless a pipeline of ours wrote it, or it is punctuation."""
        ours = any(token_probabilities(doc, self.attribute))
        return [
            mark
            if ours or "" in mark.labels[0].split(BAR)
            else mark._replace(labels=label_set(mark.labels[0].split(BAR)))
            for mark in self._on_tokens(doc, "person", Firm)
        ]

    def constraints(self, doc: Doc) -> list[Mark]:
        marks = super().constraints(doc)
        if self._corrects or not doc.has_annotation(self._id):
            return marks
        # What an earlier run of this component guessed is guessed again.
        found = zip(doc, token_predictions(doc, self.attribute))
        guessed = {token.idx for token, each in found if each and each.is_guess_of(self.component)}
        tags = (mark for mark in self._on_tokens(doc, "list") if mark.start not in guessed)
        return marks + [mark._replace(probability=None) for mark in tags]

    def hide(self, doc: Doc) -> None:
        super().hide(doc)
        for token in doc:
            token.tag, token.pos = 0, 0

    def prepare(
        self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Callable[[str], set[str]]
    ) -> set[str]:
        """To leave an earlier tag as it is, we must know it. The values of pos are fixed."""
        if not self._corrects or self._id == POS:
            return set()
        return {label.replace("|", BAR) for label in earlier("token.tag")} - {"_SP"}

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        findings, name = as_findings(doc, found), self.attribute
        keys, probabilities = findings.keys_and_probabilities()
        stands = doc.spans.data and not self._corrects
        earlier = predictions(record_group(doc, name)) if stands else None
        write_record(doc, name, record(keys, probabilities, self.component, earlier))
        tags = keys[-1]
        if len(tags) < len(doc):
            said = dict(zip(findings.first_tokens, tags))
            otherwise = doc.vocab.strings.add(_OF_WHITESPACE[name])
            tags = [said.get(token.i, otherwise) for token in doc]
        for token, tag in zip(doc, tags):
            setattr(token, name, tag)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        return self._on_tokens(doc, "model")

    def _on_tokens(self, doc: Doc, source: str, chance: type[float] = float) -> list[Mark]:
        if not doc.has_annotation(self._id):
            return []
        return [
            Mark(
                "tag",
                token.idx,
                token.idx + len(token),
                (tag.replace("|", BAR),),
                source,
                p and chance(p),
            )
            for token, p in zip(doc, token_probabilities(doc, self.attribute))
            if (tag := getattr(token, f"{self.attribute}_")) and not token.is_space
        ]
