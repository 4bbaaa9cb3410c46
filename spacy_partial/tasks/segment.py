"""Word segmentation: spans that leave no gaps, over characters."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..annotation.marks import KINDS_BY_TASK
from ..annotation.origin import META, RAW_TOKENS
from ..annotation.storage import group_name
from ..structures import Allowed, Structure
from .base import Comparison, Encoded, Inputs, Task
from .features import presets
from .features.tokens import Grid, Tokens
from .graphemes import as_graphemes, doc_from_pieces, join_tokens, text_of
from .outputs.extensions import token_probabilities, write_token_probabilities
from .outputs.findings import as_findings
from .spans.stage import SpanStage
from .spans.tags import SpanTags, span_tags

_ON_TOKENS = ("TAG", "POS", "MORPH", "LEMMA", "DEP", "ENT_IOB")
_TAGS = {"yes": ("B",), "no": ("I",)}


class WordStage(SpanStage):
    """A variable for each grapheme. Whitespace always ends a word, so it also ends a unit."""

    variables, kind = "characters", "word"

    def __init__(self) -> None:
        super().__init__("token", "words", "WORD", presets.WORDS)

    def tokens(self, docs: Sequence[Doc]) -> Tokens:
        tokens = Tokens(list(map(as_graphemes, docs)))
        tokens.docs = docs
        tokens.opens_sentence[1:] |= tokens.starts[1:] != tokens.ends[:-1]
        return tokens

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def structure(self, labels: Iterable[str]) -> SpanTags:
        return span_tags(self.default_labels, gapless=True)

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        spans = []
        for mark in marks:
            if mark.kind != "boundary":
                spans.append(mark._replace(kind="span") if mark.kind == "word" else mark)
                continue
            start, end = grid.widened(mark.start, mark.end)
            # No boundary inside a grapheme, and one at a space, go without saying.
            obvious = start < mark.start if mark.labels == ("no",) else not grid.touched(start, end)
            if not obvious:
                spans.append(mark._replace(kind="tag", end=end, labels=_TAGS[mark.labels[0]]))
        return spans

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        return Inputs(self.name, tokens.attributes(columns), encoded.opens_unit())

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        return [
            [
                Mark(
                    "boundary",
                    tag.start,
                    tag.start + 1,
                    ("yes" if tag.labels[0][0] == "B" else "no",),
                )
                for tag in own
                if len(tag.labels) == 1
            ]
            for own in super().as_marks(tokens, encoded, structure, mask)
        ]

    def advice(self, structure: Structure, gold: Allowed) -> None:
        return None


class SegmentTask(Task):
    name = "segment"
    factory = "partial_segmenter"

    def __init__(self) -> None:
        stage = WordStage()
        self.stages = (stage,)
        self.comparisons = (Comparison("token", "words", stage, 0, stage.count),)

    def token_gold(self, doc: Doc) -> list[Mark]:
        """Its own tokens, unless they are only what lies between spaces, or single characters."""
        if doc.user_data.get(META, {}).get(RAW_TOKENS) or doc.has_unknown_spaces:
            return []
        words = [Mark("word", t.idx, t.idx + len(t)) for t in doc if not t.is_space]
        return [] if len(words) > 1 and len(as_graphemes(doc)) == len(doc) else words

    def hide(self, doc: Doc) -> None:
        """Its tokens go too, unless other annotation rests on them."""
        super().hide(doc)
        if not doc.spans and not any(map(doc.has_annotation, _ON_TOKENS)):
            join_tokens(doc)
        doc.user_data[META] = {**doc.user_data.get(META, {}), RAW_TOKENS: True}

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        """A new Doc, since retokenizing takes quadratic time. Token attributes are left."""
        text, own = text_of(doc), as_findings(doc, found)
        starts, probabilities = own.starts, own.probabilities
        edges = sorted({0, len(text), *starts, *own.ends})
        words = doc_from_pieces(doc.vocab, [text[start:end] for start, end in pairwise(edges)])
        if len(words) != len(starts):  # some are whitespace
            by_start = dict(zip(starts, probabilities))
            probabilities = [by_start.get(token.idx) for token in words]
        words.user_data, words.cats = doc.user_data, doc.cats
        words._context = doc._context
        marked = {group_name(task): task for task in KINDS_BY_TASK} if doc.spans else {}
        for key, group in doc.spans.items():
            if key in marked:
                Annotation(words, marked[key]).add(Annotation(doc, marked[key]).marks)
                continue
            spans = (
                words.char_span(s.start_char, s.end_char, s.label, s.kb_id, alignment_mode="expand")
                for s in group
            )
            words.spans[key] = [span for span in spans if span is not None]
            words.spans[key].attrs.update(group.attrs)
        write_token_probabilities(words, self.name, probabilities)
        return words

    def output(self, doc: Doc) -> list[Mark]:
        return [
            Mark("word", token.idx, token.idx + len(token), (), "model", probability)
            for token, probability in zip(doc, token_probabilities(doc, self.name))
            if not token.is_space
        ]
