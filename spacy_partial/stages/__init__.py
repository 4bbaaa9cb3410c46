"""The few ways of turning text into variables: tags on tokens, spans, and links."""

from .base import Comparison, MarksByDoc, Stage
from .counts import Counts
from .spans.stage import SpanStage
from .tags import TagStage

__all__ = ["Comparison", "Counts", "MarksByDoc", "SpanStage", "Stage", "TagStage"]
