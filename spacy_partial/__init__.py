"""spaCy components that learn from partial annotation.

The names below are the public Python interface; docs/reference/index.md lists them. They load on
first use, because spaCy imports this package whenever it builds any pipeline.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotation import Annotation, Mark
    from .errors import InputError
    from .objectives import MarginalLikelihood, Perceptron
    from .pipeline.registering import register_task
    from .stages import SpanStage, TagStage
    from .structures import Allowed, Chain, Contradiction, Pattern, Rule, Scores
    from .tasks import Task
    from .tasks.drawing import to_displacy
    from .tasks.outputs import register_extensions

__all__ = [
    "Allowed",
    "Annotation",
    "Chain",
    "Contradiction",
    "InputError",
    "MarginalLikelihood",
    "Mark",
    "Pattern",
    "Perceptron",
    "Rule",
    "Scores",
    "SpanStage",
    "TagStage",
    "Task",
    "register_extensions",
    "register_task",
    "to_displacy",
]

_MODULES = (
    *("errors", "structures", "objectives", "annotation", "stages", "tasks"),
    *("tasks.drawing", "tasks.outputs", "pipeline.factories", "pipeline.registering"),
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in (import_module(f".{path}", __name__) for path in _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
