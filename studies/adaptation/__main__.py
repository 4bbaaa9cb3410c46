"""Adapt a segmenter from a word list, as in Tsuboi et al. 2008, and report what each way wins."""

import argparse
from pathlib import Path

from spacy_partial.errors import exiting_plainly
from spacy_partial.progress import progress
from spacy_partial.workflows.sweep.records import write_records

from .report import write_report
from .study import RUNS_A_REPEAT, Adaptation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a segmented corpus of the old domain")
    parser.add_argument("target", type=Path, help="one of the new: the pool, then the test set")
    parser.add_argument("output", type=Path, help="a folder")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    output, repeats = arguments.output, arguments.repeats
    if repeats < 1:
        parser.error(f"--repeats is {repeats}. Give 1 or more.")
    if output.is_file():
        parser.error(f"{output} is a file. Name a folder for the output.")
    study = Adaptation(arguments.source, arguments.target)
    runs = (record for repeat in range(repeats) for record in study.repeat(repeat))
    records = list(progress(runs, "Runs", repeats * RUNS_A_REPEAT))
    write_records(output / "runs.jsonl", records)
    print(write_report(study.sizes, records, output))
    print(f"Wrote {output / 'report.html'}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
