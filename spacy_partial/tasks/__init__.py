"""Tasks: a module for each, with all that is particular to it."""

from ..registry import TASKS, get_task
from .base import Defaults, Effort, Task
from .finding import infer_task, no_annotation, task_to_annotate, tasks_held

__all__ = [
    "TASKS",
    "Defaults",
    "Effort",
    "Task",
    "get_task",
    "infer_task",
    "no_annotation",
    "task_to_annotate",
    "tasks_held",
]
