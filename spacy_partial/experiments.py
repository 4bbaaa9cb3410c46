"""Keeps working the imports from this package that the scripts of release 0.2 showed."""

import sys
from importlib.abc import MetaPathFinder
from pathlib import Path

from .workflows import plots
from .workflows.information import plot as information_plot
from .workflows.sweep import preparation, records, statistics

for _name, _module in {
    "information_plot": information_plot,
    "plots": plots,
    "preparation": preparation,
    "records": records,
    "statistics": statistics,
}.items():
    sys.modules[f"{__name__}.{_name}"] = _module

_STUDIES = [f"{__name__}.{study}" for study in ("adaptation", "ambiguity", "simulation")]


class _NeedsClone(MetaPathFinder):
    """Says where a study is, in place of Python's "No module named"."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _STUDIES:
            study = name.rpartition(".")[2]
            raise ModuleNotFoundError(
                f"{name} is not in the installed package. It is studies/{study} in a clone of "
                f"spacy_partial: run your script in that clone, or `python -m studies.{study}`.",
                name=name,
            )


# The papers' studies are in the clone that those scripts are run in, and not in the wheel.
__path__ = [
    str(clone / "studies")
    for clone in (Path(__file__).parents[1], Path.cwd())
    if (clone / "studies" / "simulation" / "oracle.py").is_file()
][:1]
if not __path__:
    sys.meta_path.append(_NeedsClone())
