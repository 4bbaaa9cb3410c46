"""The tasks that are registered: ours, and those of other packages."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from .errors import InputError, quote

if TYPE_CHECKING:
    from .tasks import Task

DEFAULT_TASK = "ner"  # where neither the user nor the data tells


class TaskRegistry(Mapping[str, "Task"]):
    """Each task by its name, with the settings for commands that know no config.

    A task is registered when its module is imported. As for any spaCy component, an entry point in
    the group `spacy_factories` sees to that.
    """

    def __init__(self) -> None:
        self._loaders: dict[str, Callable[[], Task]] = {}
        self._factories: dict[str, str] = {}
        self._searched = False

    def add(self, name: str, factory: str, load: Callable[[], "Task"]) -> None:
        if self._factories.setdefault(name, factory) != factory:
            raise InputError(f"The task name {quote(name)} is taken. Choose another.")
        self._loaders[name] = cache(load)

    def __getitem__(self, name: str) -> "Task":
        return (self._loaders.get(name) or self._all()[name])()

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, Callable[[], "Task"]]:
        if not self._searched:
            for entry_point in entry_points(group="spacy_factories"):
                entry_point.load()
            self._searched = True
        return self._loaders


TASKS = TaskRegistry()


def get_task(name: str) -> "Task":
    if name not in TASKS:
        raise InputError(f"Unknown task {quote(name)}. Choose from: {', '.join(TASKS)}.")
    return TASKS[name]


def span_tasks() -> list[str]:
    """The names of the tasks that find labelled spans."""
    return [name for name, task in TASKS.items() if task.finds_spans]
