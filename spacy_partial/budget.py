"""Keeps working the imports from this package that the scripts of release 0.2 showed."""

import sys

from .workflows import information
from .workflows.information import curve, structures

sys.modules[f"{__name__}.information"] = information
sys.modules[f"{__name__}.information.curve"] = curve
sys.modules[f"{__name__}.information.structures"] = structures
