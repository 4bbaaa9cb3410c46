"""Word segmentation: spans that leave no gaps, over characters."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar, cast

import numpy as np
from spacy.tokens import Doc, Token

from ..annotation import Annotation, Mark
from ..annotation.kinds import BOUNDARY, REJECT, WORD
from ..annotation.origin import META, RAW_TOKENS
from ..annotation.questions import Edges, Question, QuestionKind, SpanQuestion
from ..annotation.storage import group_name
from ..features import presets
from ..features.columns import FeatureSet
from ..features.graphemes import Graphemes, as_graphemes, doc_of_words, join_tokens
from ..features.tokens import Tokens
from ..problems import Grid, Problem
from ..registry import TASKS
from ..spacy_internals import copy_context
from ..stages import MarksByDoc, SpanStage
from ..stages.askable import Askable
from ..stages.findings import Findings, as_findings
from ..structures import Decoding, SpanTags
from ..structures.sequence.span_tags import span_tags
from .base import Effort, Task
from .outputs import token_probabilities, token_probability, write_record
from .predictions import record

_ON_TOKENS = ("TAG", "POS", "MORPH", "LEMMA", "DEP", "ENT_IOB")
_TAGS = {"yes": ("B",), "no": ("I",)}


class _WordQuestion(SpanQuestion):
    def nothing(self, question: Question) -> Mark:
        return QuestionKind.nothing(self, question)  # every character is in some word


class _BoundaryQuestion(QuestionKind):
    def accept(self, question: Question, labels: tuple[str, ...], spans: Sequence[Edges]) -> Mark:
        return _boundary(question.start, True)

    def deny(self, question: Question) -> Mark:
        return _boundary(question.start, False)

    nothing = deny


def _boundary(offset: int, is_present: bool) -> Mark:
    return Mark(BOUNDARY.name, offset, offset + 1, ("yes" if is_present else "no",))


class WordStage(SpanStage):
    """A variable for each grapheme."""

    variables, tokens, layout = "characters", Graphemes, "partition"
    mark, mark_kinds = WORD, (WORD, BOUNDARY, REJECT.without_labels())
    question = _BoundaryQuestion(
        "boundary",
        BOUNDARY,
        "Does a word begin at {here}?",
        takes_labels=False,
        proposes_label=False,
    )
    other_questions = (_WordQuestion("word", WORD, "Is {here} one word?", takes_labels=False),)

    def __init__(self) -> None:
        features = FeatureSet(presets.WORDS, opens_context=Problem.opens_unit)
        super().__init__("token", "words", "WORD", features)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return set()

    def structure(self, labels: Iterable[str]) -> SpanTags:
        return span_tags(self.default_labels, gapless=True)

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        spans = []
        for mark in marks:
            if not mark.traits.at_offset:
                spans.append(mark._replace(kind="span") if mark.kind == "word" else mark)
                continue
            start, end = grid.widened(mark.start, mark.end)
            # No boundary inside a grapheme, and one at a space, go without saying.
            obvious = start < mark.start if mark.labels == ("no",) else not grid.touched(start, end)
            if not obvious:
                spans.append(mark._replace(kind="tag", end=end, labels=_TAGS[mark.labels[0]]))
        return spans

    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        found = cast(list[Findings], super().decode(tokens, problem, decoding))
        for findings, text in zip(found, cast(Graphemes, tokens).texts()):
            findings.text = text
        return found

    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        return [
            [_boundary(tag.start, tag.labels[0][0] == "B") for tag in tags if len(tag.labels) == 1]
            for tags in super().masked(problem, mask, gold)
        ]

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        askable = super().askable(kind, problem, marginals, has_model)
        return askable._replace(yes=askable.names.index("B-WORD"))

    def advice(self, gold: Problem) -> None:
        return None


class SegmentTask(Task):
    """Divides text into words, in any script. It returns a new Doc, whose tokens they are."""

    name = "segment"
    factory = "partial_segmenter"
    assigns, retokenizes = (), True
    score_weights: ClassVar = {"token_f": 0.5, "token_acc": 0.5, "token_coverage": 0.0}
    extensions = ((Token, "word_probability", partial(token_probability, name)),)
    effort = Effort(label_seconds=1.25, token_seconds=0.125, n_labels=0)
    noun, instruction = "word", "Divide the text into words"
    has_labels = open_labels = False

    def __init__(self) -> None:
        self.stages = (WordStage(),)

    def token_gold(self, doc: Doc) -> list[Mark]:
        """Its own tokens, unless they are only what lies between spaces, or single characters."""
        if doc.user_data.get(META, {}).get(RAW_TOKENS) or doc.has_unknown_spaces:
            return []
        words = [Mark("word", t.idx, t.idx + len(t)) for t in doc if not t.is_space]
        return [] if len(words) > 1 and len(as_graphemes(doc)) == len(doc) else words

    def hide(self, doc: Doc) -> None:
        """Its tokens go too, unless other annotation rests on them."""
        super().hide(doc)
        if not any(doc.spans.values()) and not any(map(doc.has_annotation, _ON_TOKENS)):
            join_tokens(doc)
        doc.user_data[META] = {**doc.user_data.get(META, {}), RAW_TOKENS: True}

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        """A new Doc, since retokenizing takes quadratic time. Token attributes are left."""
        findings = as_findings(doc, found)
        (starts, ends, _), probabilities = findings.keys_and_probabilities()
        words = doc_of_words(doc.vocab, findings.text or doc.text, starts, ends)
        words.user_data, words.cats = doc.user_data, doc.cats
        copy_context(doc, words)
        marked = {group_name(task): task for task in TASKS} if doc.spans.data else {}
        for key, group in doc.spans.data.items():
            if key in marked:
                Annotation(words, marked[key]).add(Annotation(doc, marked[key]).marks)
                continue
            spans = (
                words.char_span(s.start_char, s.end_char, s.label, s.kb_id, alignment_mode="expand")
                for s in group
            )
            words.spans[key] = [span for span in spans if span is not None]
            words.spans[key].attrs.update(group.attrs)
        keys = starts, ends, [0] * len(starts)
        write_record(words, self.name, record(keys, probabilities, self.component))
        return words

    def output(self, doc: Doc) -> list[Mark]:
        return [
            Mark("word", token.idx, token.idx + len(token), (), "model", probability)
            for token, probability in zip(doc, token_probabilities(doc, self.name))
            if not token.is_space
        ]
