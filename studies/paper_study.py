"""Run the sweeps of Ning et al. 2019 with both learners, and draw its figures 6, 7 and 8."""

import argparse
import subprocess
import sys
from pathlib import Path

from spacy_partial.errors import exiting_plainly
from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import read_records
from spacy_partial.workflows.sweep.statistics import Curves, compare

# Each task's title, folder, test set and further test sets
TASKS = {
    "temporal": ("Temporal relations", "time", "test", ["aquaint"]),
    "srl": ("Semantic roles", "roles", "rest", ["large-frames"]),
    "chunk": ("Chunks", "chunks", "test", []),
}
LEARNERS = {"sspan": "SSPAN", "marginal": "marginal likelihood"}
STYLES = [(plots.BLUE, "s"), (plots.ORANGE, "o"), (plots.GREEN, "^")]

Results = dict[tuple[str, str, str | None], Curves]


def run_sweeps(sets: Path, output: Path, options: list[str]) -> Results:
    results: Results = {}
    for learner in LEARNERS:
        for task, (_, name, test, others) in TASKS.items():
            folder = output / f"{task}-{learner}"
            corpora = [("initial", "initial"), ("pool", "pool"), ("test", test)]
            corpora += [("also-test", other) for other in others]
            paths = [f"--{flag}={sets / name / corpus}.spacy" for flag, corpus in corpora]
            print(f"\n{task}, {learner}", flush=True)
            command = ["spacy", "partial", "sweep", f"--learner={learner}", f"--output={folder}"]
            if subprocess.run([sys.executable, "-m", *command, *paths, *options]).returncode:
                sys.exit(1)
            records = list(read_records(folder / "runs.jsonl").values())
            results.update({(task, learner, on): compare(records, on) for on in [None, *others]})
    return results


def draw(results: Results, output: Path) -> None:
    figure, rows = plots.new_figure(2, 3, width=4.3)
    for row, (learner, method) in zip(rows, LEARNERS.items()):
        for axes, (task, (title, *_)) in zip(row, TASKS.items()):
            plots.draw_scores(axes, results[task, learner, None])
            axes.set_title(f"{title}, {method}")
    (output / "figure-6.png").write_bytes(plots.png(figure))

    gains: dict[str, list[tuple[str, str, str | None]]] = {
        "figure-7": [(title, task, None) for task, (title, *_) in TASKS.items()],
        "figure-7-aquaint": [("Platinum", "temporal", None), ("AQUAINT", "temporal", "aquaint")],
        "figure-8": [
            ("All predicates", "srl", None),
            ("Over five arguments", "srl", "large-frames"),
        ],
    }
    for name, lines in gains.items():
        figure, [row] = plots.new_figure(1, 2, sharey=True)
        for axes, (learner, method) in zip(row, LEARNERS.items()):
            for (label, task, on), style in zip(lines, STYLES):
                plots.draw_gain(axes, results[task, learner, on], label, *style)
            axes.set_title(method[0].upper() + method[1:])
        (output / f"{name}.png").write_bytes(plots.png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to each sweep.")
    parser.add_argument("sets", type=Path, help="the folder with time/, roles/ and chunks/")
    parser.add_argument("output", type=Path)
    arguments, options = parser.parse_known_args()
    results = run_sweeps(arguments.sets, arguments.output, options)
    draw(results, arguments.output)
    print("\nESPA's mean gain in F1 points, and its Wilcoxon marks by budget:")
    for (task, learner, on), curves in results.items():
        stars = " ".join(point.stars or "." for point in curves.points)
        print(f"{task:9}{learner:9}{on or '':13}{curves.gain.text('+'):15}{stars}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
