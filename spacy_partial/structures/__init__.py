"""Best, sum, count and possible labels, on ragged batches of arrays."""

from .assignment.structure import Assignment
from .base import Allowed, Contradiction, Decoding, Pattern, Rule, Scores, Structure, Sums
from .order.composition import TABLES, CompositionTable
from .order.structure import Order
from .selection.nesting import Nesting
from .selection.pairing import Pairing
from .selection.structure import Selection
from .sequence.chain import Chain
from .sequence.span_tags import SpanTags

__all__ = [
    "TABLES",
    "Allowed",
    "Assignment",
    "Chain",
    "CompositionTable",
    "Contradiction",
    "Decoding",
    "Nesting",
    "Order",
    "Pairing",
    "Pattern",
    "Rule",
    "Scores",
    "Selection",
    "SpanTags",
    "Structure",
    "Sums",
]
