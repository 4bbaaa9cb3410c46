"""The `annotate` command: start or resume a folder, serve its page, and write its corpus."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from shlex import quote

from ..errors import InputError, listing
from . import folder, serving, starting
from .database import DATABASE, explaining_damage
from .sources import Sources, read_names
from .store import Store
from .team import Team


def run_session(
    workdir: Path,
    sources: Sources,
    port: int | None,
    say: Callable[[list[str]], None],
    host: str | None = None,
) -> None:
    """With no `port`, there is no page."""
    starting.require_texts(workdir, sources)
    path, host = workdir / DATABASE, host or serving.LOOPBACK
    with ExitStack() as stack:
        stack.enter_context(folder.locked(workdir))
        stack.enter_context(explaining_damage(path))
        if host not in (serving.LOOPBACK, "localhost") and not sources.annotators:
            _require_team(path)
        listener = None if port is None else stack.enter_context(serving.listen(port, host))
        starting.prepare(workdir, sources, in_haste=bool(listener))
        say(sources.notes.lines())
        store = stack.enter_context(closing(Store(path)))
        if listener:
            lines = _invitation(Team(store), serving.address_of(listener), host)
            serving.serve(workdir, listener, lambda: say(lines))
        n_train, n_dev = folder.export(workdir, store, store.all_marks())
    config, train, dev, output = (
        quote(str(workdir / name)) for name in (folder.CONFIG, folder.TRAIN, folder.DEV, "trained")
    )
    say([f"Annotated passages: {n_train:,} for training, and {n_dev:,} in the dev set."])
    if n_train:
        paths = f"--paths.train {train} --paths.dev {dev if n_dev else train} --output {output}"
        say(["Train with:", f"  python -m spacy train {config} {paths}"])
    if n_train and not n_dev:
        say(["With no dev set, that scores the model on its training data, and so too highly."])


def revoke_links(workdir: Path, given: str) -> list[str]:
    """It takes no lock on the folder, so that it works while the page is served."""
    starting.require_texts(workdir, Sources())
    path, names = workdir / DATABASE, read_names(given, "--revoke", "utf-8")
    if not names:
        raise InputError("--revoke names nobody. Give names, as in --revoke ann.")
    with explaining_damage(path), closing(Store(path)) as store, store.transaction():
        Team(store).revoke(names)
    return [
        f"Revoked the link of {listing(names)}. The answers stay; --annotators gives a new link."
    ]


def _require_team(path: Path) -> None:
    if path.exists():
        with closing(Store(path)) as store:
            if Team(store).names:
                return
    raise InputError(
        "--host would show the texts to anyone who reaches this machine. Add --annotators ann,bo, "
        "so that only their private links work."
    )


def _invitation(team: Team, address: str, host: str) -> list[str]:
    if not team.names:
        return [f"Open {address}   (Ctrl+C stops)"]
    if not team.links:
        raise InputError("Every link of this folder is revoked. Give new ones with --annotators.")
    width = max(map(len, team.links))
    lines = ["Send each person their own link (Ctrl+C stops):"]
    lines += [f"  {name:{width}}  {address}{link}/" for name, link in team.links.items()]
    if host not in (serving.LOOPBACK, "localhost", "::1"):
        lines.append("Links and texts travel unencrypted. On an open network, use a TLS proxy.")
    return lines
