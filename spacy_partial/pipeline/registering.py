"""Making a task known to our commands, and its component to spaCy.

spaCy imports our factories whenever it builds any pipeline, and importing the tasks would slow
`spacy.blank` by a quarter. So what spaCy must know of ours is read from `built_in_tasks.json`,
which `make configs` writes from their classes.
"""

import inspect
import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from spacy.language import Language
from thinc.api import Model

from ..registry import TASKS

if TYPE_CHECKING:
    from ..tasks import Task

TaskType = TypeVar("TaskType", bound="type[Task]")

BUILT_IN_TASKS = Path(__file__).with_name("built_in_tasks.json")
_LEARNING = "\n\n`model` is the architecture that scores the labels, and `objective` is the loss."
_SCORER = inspect.Parameter(
    "scorer", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=Callable | None
)


def register_task(task: TaskType) -> TaskType:
    """A class decorator, which adds a `Task` to every command, and its component to spaCy."""
    _register(declaration(task), lambda: task)
    return task


def register_built_in_tasks() -> dict[str, Callable]:
    """Returns each task's factory."""
    declared = json.loads(BUILT_IN_TASKS.read_bytes())
    return {each["task"]: _register(each, partial(_imported, each["class"])) for each in declared}


def declaration(task: "type[Task]") -> dict[str, Any]:
    """All that registering a task needs, in the types of JSON."""
    main, settings = task.unconfigured().comparisons[0], task.settings()
    model = {
        "@architectures": "spacy_partial.Sparse.v1",
        "templates": ["words"],
        "learn_rate": task.defaults.learn_rate,
        "word_dropout": task.defaults.word_dropout,
    }
    return {
        "task": task.name,
        "class": f"{task.__module__}:{task.__name__}",
        "help": (inspect.getdoc(task) or "") + _LEARNING,
        "types": {name: _type_name(setting.annotation) for name, setting in settings.items()},
        "factory": {
            "name": task.factory,
            "assigns": list(task.assigns),
            "retokenizes": task.retokenizes,
            "default_config": {
                "model": model,
                "objective": {"@misc": task.defaults.objective, "l2": task.defaults.l2},
                **{name: setting.default for name, setting in settings.items()},
            },
            "default_score_weights": dict(
                task.score_weights or {f"{main.name}_{main.measure}": 1.0}
            ),
        },
    }


def _imported(place: str) -> "type[Task]":
    module, _, name = place.partition(":")
    return getattr(import_module(module), name)


def _type_name(annotation: Any) -> str:
    return "Any" if annotation is inspect.Parameter.empty else inspect.formatannotation(annotation)


def _register(declared: dict[str, Any], load: "Callable[[], type[Task]]") -> Callable:
    def factory(nlp: Language, name: str, model: Model, objective: Any, **settings: Any) -> Any:
        from .pipe import PartialPipe

        scorer = settings.pop("scorer", None)
        return PartialPipe(nlp.vocab, load()(**settings), model, objective, name, scorer)

    # spaCy checks a config against the signature, and `spacy package` requires the module.
    *parameters, _ = inspect.signature(factory).parameters.values()
    parameters += (
        parameters[0].replace(name=n, annotation=t) for n, t in declared["types"].items()
    )
    parameters.append(_SCORER)
    factory.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    factory.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    factory.__name__, factory.__doc__ = declared["factory"]["name"], declared["help"]
    factory.__module__ = declared["class"].partition(":")[0]
    TASKS.add(declared["task"], factory.__name__, lambda: load().unconfigured())
    return Language.factory(**declared["factory"], func=factory)
