"""Pictures of I_k curves."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...files import replacing
from ...overwriting import FileKind
from ..plots import BLUE, GREY, ORANGE, new_figure
from .curve import Curve, Measured

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
PLOT = FileKind("a plot", lambda path: b"Matplotlib" in path.read_bytes())
_STYLES = ((BLUE, "o"), (ORANGE, "s"), ("#cc79a7", "^"), (GREY, "D"))
_MAX_MARKERS = 60
_HEIGHT = 3.9


def plot_path(plot: Path | None, output: Path | None) -> Path | None:
    """Where the picture goes: as asked, or else beside the figures."""
    for path in (plot, output):
        if path and path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
    plot = plot or (output and output.with_suffix(".png"))
    if plot and plot.suffix.lower() not in FORMATS:
        raise InputError(f"--plot is {plot}. Give a name that ends in {', '.join(FORMATS)}.")
    if plot and output and plot.resolve() == output.resolve():
        raise InputError(f"--output is {output}, which is the plot's name. End it in .json.")
    return plot


def plot_curve(curve: Curve, path: Path) -> None:
    """I_k beside the gain per label, as in figure 3 of Ning et al. 2019."""
    figure, [[total, gains]] = new_figure(1, 2, height=_HEIGHT)
    x = curve.shares if curve.unit else curve.k
    _draw(total, x, curve.bits, 0)
    total.plot(x[[0, -1]], curve.bits.value[[0, -1]], "--", color="#888888", linewidth=1)
    total.legend(total.lines, ["Partial annotation (ESPA)", "Complete annotation"], frameon=False)
    _draw(gains, x[1:], curve.gains, 0)
    gains.set_ylim(0, 1.08 * curve.gains.value.max() or 1)
    known = f"Labels known (% of each {curve.unit})" if curve.unit else "Labels known, k"
    total.set(xlabel=known, ylabel=f"$I_k$, bits{f' per {curve.unit}' if curve.unit else ''}")
    gains.set(xlabel=known, ylabel="Gain per label, bits")
    for axes in (total, gains):
        axes.locator_params(axis="x", integer=True)
    how = "Exact" if curve.exact else f"{len(curve.trials):,} trials, with 95% intervals"
    figure.suptitle(fill(f"{curve.subject}. {how}.", 120), fontsize=10, parse_math=False)
    _save(figure, path)


def plot_gains(panels: Mapping[str, Mapping[str, Curve]], path: Path) -> None:
    """Up to four named curves in each titled panel, shifted to start together, as in figure 4."""
    figure, [row] = new_figure(1, len(panels), height=_HEIGHT)
    for axes, (title, curves) in zip(row, panels.items()):
        for style, (name, curve) in enumerate(curves.items()):
            value, error = curve.gains
            label = f"{name}: {curve.strength.value:.2f}" if curve.strength else name
            _draw(axes, curve.shares[1:], Measured(value - value[0], error), style, label)
        axes.legend(title="Strength", frameon=False, fontsize=9, alignment="left")
        axes.set(title=title, xlabel="Labels known, k/d (%)", ylabel="Gain less the first, bits")
    _save(figure, path)


def _draw(axes: "Axes", x: np.ndarray, y: Measured, style: int, label: str | None = None) -> None:
    colour, marker = _STYLES[style]
    size = 3 if len(x) <= _MAX_MARKERS else 0
    axes.plot(x, y.value, color=colour, marker=marker, markersize=size, label=label)
    margin = 1.96 * y.error
    axes.fill_between(x, y.value - margin, y.value + margin, color=colour, alpha=0.2, linewidth=0)


def _save(figure: "Figure", path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=80)
