"""The `predict` command."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from ...errors import InputError, counted, listing
from ...files import replacing
from ...formats.base import Notes, Reading
from ...formats.texts import Source, column_names, find_sources, texts_in
from ...overwriting import refuse_overwriting
from ...progress import progress
from .corpora import Docs, JsonLines
from .drawing import MAX_DRAWN_TEXTS, PAGE, Drawing, write_drawings
from .output import Output
from .running import Predictor, Result, in_batches, in_processes
from .tables import Csv, Tsv, Workbook

OUTPUTS: dict[str, type[Output]] = {
    ".jsonl": JsonLines,
    ".spacy": Docs,
    ".csv": Csv,
    ".tsv": Tsv,
    ".xlsx": Workbook,
}


def predict(
    pipeline: str,
    inputs: Sequence[Path],
    path: Path,
    reading: Reading,
    html: Path | None = None,
    n_process: int = 1,
) -> list[str]:
    """Write what the pipeline finds in the texts. Returns what to say."""
    sources = find_sources(inputs, reading)
    kind = _check_outputs(sources, path, html)
    predictor = Predictor(pipeline)
    columns = column_names(sources, replace(reading, notes=Notes())) if kind.needs_columns else ()
    output = kind(pipeline, columns, predictor.finder.has_links)
    texts = progress(texts_in(sources, reading), "Texts")
    batches = in_batches(texts, MAX_DRAWN_TEXTS if html else 0)
    results: Iterator[Result] = map(predictor, batches, repeat(output))
    if n_process > 1:
        del predictor  # each worker loads its own
        results = in_processes(pipeline, output, batches, n_process)
    counts, n_texts, n_bare = Counter[str](), 0, 0
    drawings: list[Drawing] = []
    with replacing(path) as scratch:
        with output.writing(scratch) as write:
            for result in results:
                write(result.rendered)
                drawings += result.drawings
                counts.update(result.counts)
                n_texts += result.n_texts
                n_bare += result.n_bare
            if not n_texts:
                raise InputError(
                    f"There is no text in {listing(map(str, inputs))}. Check the inputs."
                )
        if html:
            write_drawings(html, pipeline, drawings, n_texts)
    found = listing(f"{count:,} for the task {name}" for name, count in counts.items())
    lines = [
        *reading.notes.lines(),
        f"Predictions in {counted(n_texts, 'text')}: {found or 'none'}.",
    ]
    if not counts:
        lines.append(f"{pipeline} has no spacy_partial component, and sets no entities or spans.")
    if n_bare and kind.needs_columns:
        lines.append(f"Texts with no finding, which have no row: {n_bare:,}.")
    return [*lines, f"Wrote {path}{f' and {html}' if html else ''}"]


def _check_outputs(sources: Sequence[Source], path: Path, html: Path | None) -> type[Output]:
    if not (kind := OUTPUTS.get(path.suffix.lower())):
        raise InputError(f"{path} does not tell what to write. End it in {', '.join(OUTPUTS)}.")
    files = [source.path for source in sources]
    refuse_overwriting(files, path, kind.kind)
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html is {html}. Give a name that ends in .html.")
    if html:
        refuse_overwriting(files, html, PAGE, "--html")
    return kind
