"""Simulate the annotation loop with gold answers, or check the planner's stopping point."""

import argparse
from pathlib import Path

from spacy_partial.errors import exiting_plainly
from spacy_partial.files import write_text
from spacy_partial.formats import corpus_pipeline, read_corpus
from spacy_partial.tasks import get_task
from spacy_partial.workflows.sweep.preparation import prepare_pool

from . import stopping
from .loop import Simulation
from .minutes import TimedLoop
from .minutes_report import simulate_minutes
from .report import simulate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a complete corpus to ask about")
    parser.add_argument("test", type=Path, help="another, to score on")
    parser.add_argument("output", type=Path, help="a folder; an interrupted study resumes there")
    parser.add_argument("--task", help="needed only if the pool does not tell")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--model", choices=["sparse", "frozen"], default="sparse", help="for entities"
    )
    parser.add_argument(
        "--stopping",
        type=Path,
        metavar="INITIAL",
        help="compare shares of each structure at equal time instead, starting from this corpus",
    )
    arguments = parser.parse_args()
    output, repeats = arguments.output, arguments.repeats
    if repeats < 1:
        parser.error(f"--repeats is {repeats}. Give 1 or more.")
    if output.is_file():
        parser.error(f"{output} is a file. Name a folder for the output.")
    corpora, nlp = [arguments.pool, arguments.test], corpus_pipeline(arguments.lang)
    prepared = prepare_pool(
        arguments.stopping, corpora, nlp, arguments.task, "marginal", ["words"], seed=0
    )
    for note in prepared.notes:
        print(note)
    task = get_task(prepared.study.task)
    if arguments.model != "sparse" and not task.effort.spans:
        parser.error("--model is for entities. Leave it out.")
    if task.effort.spans:
        if arguments.stopping:
            parser.error("--stopping charges for every label, which entities do not cost.")
        pool, test = (read_corpus(path, nlp) for path in corpora)
        loop = TimedLoop(task, arguments.lang, pool, test, arguments.model)
        settings = {**prepared.study.settings(), "model": arguments.model}
        text = "\n".join(simulate_minutes(loop, settings, repeats, output))
        write_text(report := output / "report.txt", text + "\n")
    elif arguments.stopping:
        lines = map(stopping.describe, stopping.compare_stopping(prepared, repeats, output))
        text, report = "\n".join(lines), output / "report.txt"
        write_text(report, text + "\n")
    else:
        simulation = Simulation(prepared.study, prepared.pool, prepared.marks)
        text, report = "\n".join(simulate(simulation, repeats, output)), output / "report.html"
    print(f"{text}\nWrote {report}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
