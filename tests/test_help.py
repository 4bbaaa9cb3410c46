"""What `help()` shows."""

import inspect
import pydoc

import pytest
from spacy.util import registry

import spacy_partial
from spacy_partial.pipeline.pipe import PartialPipe
from spacy_partial.tasks import TASKS


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("spacy_partial")


def is_explained(value):
    """A class does not count the docstring of its base, or the one that is made from its fields."""
    text = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
    return bool(text) and not text.startswith(f"{getattr(value, '__name__', '')}(")


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_factory_explains_its_task_and_each_setting(task):
    factory = registry.factories.get(task.factory)
    assert is_explained(type(task))
    assert task.__doc__.splitlines()[0] in pydoc.render_doc(factory)
    settings = ["model", "objective", *task.settings()]
    assert not [name for name in settings if name not in factory.__doc__]


def test_each_registered_function_is_explained():
    tables = ("architectures", "misc", "readers", "tokenizers", "batchers", "callbacks", "scorers")
    functions = {
        name: function
        for table in tables
        for name, function in getattr(registry, table).get_all().items()
        if name.startswith("spacy_partial.")
    }
    assert len(functions) >= 9
    assert not [name for name, function in functions.items() if not is_explained(function)]


@pytest.mark.parametrize(
    "value",
    [*(getattr(spacy_partial, name) for name in spacy_partial.__all__), PartialPipe],
    ids=lambda value: value.__name__,
)
def test_a_public_name_and_its_methods_are_explained(value):
    assert is_explained(value)
    methods = inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else []
    public = {name: method for name, method in methods if name[0] != "_" and is_ours(method)}
    assert not [name for name, method in public.items() if not is_explained(method)]
