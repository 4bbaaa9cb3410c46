"""The command that starts the annotation page."""

from contextlib import ExitStack, closing
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from .options import say

_PORT = 8377


def annotate(
    workdir: Annotated[Path, typer.Argument(help="The folder that keeps the work.")],
    texts: Annotated[
        list[Path] | None, typer.Argument(help="On the first start: files or folders of texts.")
    ] = None,
    task: Annotated[
        str | None, typer.Option(help="ner (the default), chunk, tag, segment, srl or temporal.")
    ] = None,
    labels: Annotated[
        str | None, typer.Option(help="Labels with commas, or a file with a label a line.")
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(help="A term list, whose occurrences are asked about first.")
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="The spaCy language that tokenises raw text. Default: en.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="As for convert. By default .txt is text, and .csv a table.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="A table's column of texts.")] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the inputs.")] = "utf-8",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = _PORT,
    serve: Annotated[
        bool, typer.Option(help="--no-serve only brings the folder's corpus up to date.")
    ] = True,
) -> None:
    """Answer questions in a local page while a model learns from the answers."""
    from ..annotator import folder, serving, starting
    from ..annotator.store import DATABASE, Store

    sources = starting.Sources(texts or (), task, labels, terms, lang, format, column, encoding)
    starting.require_texts(workdir, sources)
    with ExitStack() as stack:
        stack.enter_context(folder.locked(workdir))
        listener = stack.enter_context(serving.listen(port)) if serve else None
        starting.prepare(workdir, sources)
        say(sources.notes.lines())
        if listener:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            serving.serve(workdir, listener, lambda: say([f"Open {address}   (Ctrl+C stops)"]))
        store = stack.enter_context(closing(Store(workdir / DATABASE)))
        n_train, n_dev = folder.export(workdir, store, store.all_marks())
    config, train, dev, output = (
        quote(str(workdir / name)) for name in (folder.CONFIG, folder.TRAIN, folder.DEV, "trained")
    )
    say([f"Annotated passages: {n_train:,} for training, and {n_dev:,} in the dev set."])
    if n_train:
        paths = f"--paths.train {train} --paths.dev {dev} --output {output}"
        say(["Train with:", f"  python -m spacy train {config} {paths}"])
    if n_train and not n_dev:
        say(["With no dev set, its scores will be 0, and model-best will be the last model."])


COMMANDS = [annotate]
