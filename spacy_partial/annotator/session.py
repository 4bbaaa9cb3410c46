"""The `annotate` command: start or resume a folder, serve its page, and write its corpus."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from shlex import quote

from . import folder, serving, starting
from .sources import Sources
from .store import DATABASE, Store


def run_session(
    workdir: Path, sources: Sources, port: int | None, say: Callable[[list[str]], None]
) -> None:
    """With no `port`, there is no page."""
    starting.require_texts(workdir, sources)
    with ExitStack() as stack:
        stack.enter_context(folder.locked(workdir))
        listener = None if port is None else stack.enter_context(serving.listen(port))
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
