"""Write what spaCy must know of each task in spacy_partial/tasks. A new one comes last."""

import json
from importlib import import_module
from pkgutil import iter_modules

from spacy_partial import tasks
from spacy_partial.files import write_text
from spacy_partial.pipeline.registering import BUILT_IN_TASKS, declaration


def index() -> str:
    classes: dict[str, type[tasks.Task] | None] = {
        each["task"]: None for each in json.loads(BUILT_IN_TASKS.read_bytes())
    }
    for module in iter_modules(tasks.__path__, f"{tasks.__name__}."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, tasks.Task) and hasattr(value, "name"):
                classes[value.name] = value
    return json.dumps([declaration(task) for task in classes.values() if task], indent=1) + "\n"


if __name__ == "__main__":
    write_text(BUILT_IN_TASKS, index())
