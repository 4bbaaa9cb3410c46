"""Keeps working the imports from this package that the scripts of release 0.2 showed."""

import sys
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

# The papers' studies are in the clone that those scripts are run in, and not in the wheel.
__path__ = [
    str(clone / "studies")
    for clone in (Path(__file__).parents[1], Path.cwd())
    if (clone / "studies" / "simulation").is_dir()
]
