"""spaCy components that learn from partial annotation.

The names below are the public Python interface; docs/reference.md lists them. They load on first
use, because spaCy imports this package whenever it builds any pipeline.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotation import Annotation, Mark
    from .errors import InputError
    from .objectives import MarginalLikelihood, Perceptron
    from .structures import Allowed, Chain, Contradiction, Pattern, Rule, Scores
    from .tasks.outputs.drawing import to_displacy
    from .tasks.outputs.extensions import register_extensions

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
    "register_extensions",
    "to_displacy",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for package in (
            "errors",
            "structures",
            "objectives",
            "annotation",
            "tasks.outputs.drawing",
            "tasks.outputs.extensions",
        ):
            module = import_module(f".{package}", __name__)
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
