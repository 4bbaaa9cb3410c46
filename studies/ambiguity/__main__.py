"""Compare learning from sets of tags with choosing one of each (Tsuboi et al. 2008, table 5)."""

import argparse
import re
from pathlib import Path

from spacy_partial.errors import exiting_plainly
from spacy_partial.files import unquoted_path
from spacy_partial.formats import blank_pipeline, read_corpus
from spacy_partial.progress import progress

from .report import write_report
from .study import AmbiguityStudy

RECORD_HEADER = re.compile(r"UI - \d+\s*")  # a line of GENIA that is no sentence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("output", type=Path, help="a folder for runs.jsonl and report.html")
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument(
        "--clean", type=int, nargs="+", default=[1480, 2960], help="numbers of clean sentences"
    )
    parser.add_argument(
        "--written",
        type=unquoted_path,
        help='the word/TAG file that train was converted from, which the method "first" needs',
    )
    arguments = parser.parse_args()
    nlp = blank_pipeline("xx")
    train, test = (
        [doc for doc in read_corpus(path, nlp) if not RECORD_HEADER.fullmatch(doc[:4].text)]
        for path in (arguments.train, arguments.test)
    )
    study = AmbiguityStudy(train, test, arguments.written)
    runs = study.runs(arguments.clean, arguments.trials)
    arguments.output.mkdir(parents=True, exist_ok=True)  # fails before the long work, if at all
    if not arguments.written:
        print('With no --written, the method "first" is left out.')
    records = [study.run(*run) for run in progress(runs, "Training", len(runs))]
    print(write_report(study, records, arguments.output))
    print(f"Wrote {arguments.output / 'report.html'}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
