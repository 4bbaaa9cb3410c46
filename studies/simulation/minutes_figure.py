"""Draw the loops for entities side by side: a row for each model, and a column for each corpus."""

import argparse
from pathlib import Path

from spacy_partial.errors import InputError, exiting_plainly
from spacy_partial.files import write_bytes
from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import read_records

from .minutes_report import draw

_CORPORA = {"wikigold": "WikiGold", "uner": "Universal NER", "bc5cdr": "BC5CDR"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it holds a simulation in each MODEL/CORPUS")
    folder = parser.parse_args().folder
    if not (models := [name for name in ("sparse", "frozen") if (folder / name).is_dir()]):
        raise InputError(f"{folder} holds no simulation. Run `spacy project run loop` first.")
    figure, rows = plots.new_figure(len(models), len(_CORPORA), width=4.0, height=3.2)
    for model, panels in zip(models, rows):
        for (corpus, name), axes in zip(_CORPORA.items(), panels):
            draw(axes, list(read_records(folder / model / corpus / "runs.jsonl").values()))
            axes.set_title(f"{name}, {model} model")
    rows[0][0].legend(frameon=False, loc="lower right", fontsize="small")
    write_bytes(folder / "plot.png", plots.png(figure))
    print(f"Wrote {folder / 'plot.png'}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
