"""The style of all plots, and figures 6 and 7 of Ning et al. 2019: F1 against budget."""

import io
from typing import Any

from .sweep.statistics import Curves

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#333333"


def new_figure(
    n_rows: int, n_columns: int, width: float = 5.0, height: float = 3.6, **shared: Any
) -> tuple[Any, Any]:
    """The figure and its rows of panels. `width` and `height` are a panel's."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width * n_columns, height * n_rows), layout="constrained")
    rows = figure.subplots(n_rows, n_columns, squeeze=False, **shared)
    for axes in rows.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, rows


def png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def draw_scores(axes: Any, curves: Curves) -> None:
    _draw(axes, curves, "complete", "Complete annotation", BLUE, "s")
    _draw(axes, curves, "espa", "Partial annotation (ESPA)", ORANGE, "o")
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom - (top - bottom) * 0.06, top)
    for point in curves.points:
        along = axes.get_xaxis_transform()
        axes.text(point.budget, 0.01, point.stars, transform=along, ha="center", va="bottom")
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.05))
    axes.set_ylabel("F1")


def draw_gain(
    axes: Any, curves: Curves, label: str | None = None, colour: str = GREY, marker: str = "o"
) -> None:
    _draw(axes, curves, "gain", label, colour, marker)
    axes.axhline(0, color="#888888", linewidth=1)
    axes.set_ylabel("ESPA minus complete, F1 points")
    if label:
        axes.legend(frameon=False)


def _draw(
    axes: Any, curves: Curves, field: str, label: str | None, colour: str, marker: str
) -> None:
    budgets = [point.budget for point in curves.points]
    means, margins = zip(*(getattr(point, field) for point in curves.points))
    style = {"marker": marker, "markersize": 4, "capsize": 2, "elinewidth": 1, "linestyle": ""}
    axes.errorbar(budgets, means, margins, color=colour, label=label, **style)
    axes.plot(budgets, curves.smoothed(field), color=colour)
    axes.set_xlabel("Budget (% of the pool's labels)")
