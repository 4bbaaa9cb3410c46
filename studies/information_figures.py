"""Redraw figures 3 and 4 of Ning et al. 2019, the second with the left half of figure 8."""

import argparse
from pathlib import Path

import numpy as np

from spacy_partial.errors import exiting_plainly
from spacy_partial.files import unquoted_path
from spacy_partial.workflows.information.curve import describe_strength
from spacy_partial.workflows.information.plot import plot_curve, plot_gains
from spacy_partial.workflows.information.structures import TRIALS, structure_curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=unquoted_path, help="a folder")
    parser.add_argument("--trials", type=int, default=TRIALS, help="for the ranking")
    arguments = parser.parse_args()
    output: Path = arguments.output
    rng = np.random.default_rng(0)
    ranking = structure_curve("ranking", 10, rng, trials=arguments.trials)
    structures = {
        "Ranking, 10 items": ranking,
        "Assignment, 4 to 10": structure_curve("assignment", 4, rng, labels=10),
        "BIO, 10 tokens": structure_curve("bio", 10, rng),
        "No constraint": structure_curve("free", 10, rng),
    }
    assignments = {
        f"{size} arguments": structure_curve("assignment", size, rng, labels=10)
        for size in (2, 4, 6, 8)
    }
    panels = {"Figure 4: structures": structures, "Figure 8, left: 10 unique roles": assignments}
    plot_curve(ranking, output / "figure-3.png")
    plot_gains(panels, output / "figure-4.png")
    for title, curves in panels.items():
        print(title)
        for name, curve in curves.items():
            print(f"  {name}. {describe_strength(curve)}")
    print(f"Wrote {output / 'figure-3.png'} and {output / 'figure-4.png'}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
