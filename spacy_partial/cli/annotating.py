"""The command that starts the annotation page."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import options
from .options import say

_PORT = 8377


def annotate(
    workdir: Annotated[Path, typer.Argument(help="The folder in which your answers are saved.")],
    texts: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders of texts. Not needed to resume.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(help="ner (the default), any other task, or span,relation."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(help="Labels separated by commas, or a file with one per line.")
    ] = None,
    relations: Annotated[
        str | None, typer.Option(help="For --task relation: the labels of the relations.")
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(help="A term list, whose matches you check first.")
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(help="Any spaCy pipeline, whose predictions you check first.")
    ] = None,
    label_map: options.LabelMap = "",
    encoder: Annotated[
        str | None,
        typer.Option(help="A pretrained encoder, to find the first candidates and to train on."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="The spaCy language that tokenises raw text. Default: en.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="As for convert. By default .txt is text, and .csv a table.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The column of a table that holds the texts.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the inputs.")] = "utf-8",
    annotators: Annotated[
        str | None, typer.Option(help="Names with commas, or a file. Each gets a private link.")
    ] = None,
    overlap: Annotated[
        float | None, typer.Option(help="The share of questions that two people answer, as 0.1.")
    ] = None,
    revoke: Annotated[
        str | None, typer.Option(help="End these people's links, even while the page is served.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="The address to serve other machines at. Needs --annotators.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port, or 0 for any free one.")
    ] = _PORT,
    serve: Annotated[
        bool, typer.Option(help="With --no-serve, only write the folder's corpus, and stop.")
    ] = True,
    gpu_id: options.GpuId = -1,
) -> None:
    """Answer questions in a local page while a model learns from the answers."""
    from ..annotator.session import revoke_links, run_session
    from ..annotator.sources import Sources
    from ..workflows.asking.stock import read_label_map
    from ..workflows.asking.warm_start import Start

    if revoke is not None:
        if texts or annotators or host:
            raise InputError("--revoke only ends links. Give it in a command of its own.")
        return say(revoke_links(workdir, revoke))
    start = Start(pipeline, read_label_map(label_map), encoder)
    sources = Sources(
        texts or (),
        task,
        labels,
        terms,
        lang,
        format,
        column,
        encoding,
        start,
        relations=relations,
        annotators=annotators,
        overlap=overlap,
    )
    run_session(workdir, sources, port if serve else None, say, host)


COMMANDS = [annotate]
