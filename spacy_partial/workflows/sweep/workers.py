"""Where runs are computed side by side: in local processes, or on a Dask cluster.

Each function yields runs with their records as they finish. Workers read and write no files.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ...errors import InputError
from .records import Record
from .study import Run, Study

_FRUITLESS_ATTEMPTS = 3
_SECONDS_TO_CONNECT = 20


def run_in_processes(study: Study, runs: Sequence[Run], jobs: int) -> Iterator[tuple[Run, Record]]:
    """If a worker dies, a new one takes over its run.

    ProcessPoolExecutor would hang if a worker died while it was being sent the study.
    """
    context, waiting, deaths = multiprocessing.get_context("spawn"), deque(runs), 0
    workers: dict[Any, Any] = {}  # by our end of their pipes
    held: dict[Any, Run] = {}

    def dismiss(pipe: Connection) -> None:
        worker = workers.pop(pipe)
        worker.kill()
        worker.join()
        pipe.close()

    try:
        while waiting or held:
            while waiting and len(workers) < jobs:
                ours, theirs = context.Pipe()
                worker = context.Process(target=_serve, args=(theirs,), daemon=True)
                worker.start()
                theirs.close()
                workers[ours], held[ours] = worker, waiting.popleft()
            ready: list[Any] = wait(list(held))
            for pipe in ready:
                try:
                    reply = pipe.recv()
                except (EOFError, OSError):
                    waiting.appendleft(held.pop(pipe))
                    dismiss(pipe)
                    deaths += 1
                    continue
                if isinstance(reply, InputError):
                    raise reply
                if reply is not None:
                    yield held.pop(pipe), reply
                    deaths = 0
                    if not waiting:
                        dismiss(pipe)
                        continue
                    held[pipe] = waiting.popleft()
                with suppress(OSError):  # a death shows at the next read
                    if reply is None:
                        pipe.send(study)
                    pipe.send(held[pipe])
            if deaths >= _FRUITLESS_ATTEMPTS * jobs:
                raise InputError(
                    f"The {jobs} worker processes keep dying, perhaps for lack of memory. Run the "
                    "command again with fewer --jobs; it resumes."
                )
    finally:
        for pipe in list(workers):
            dismiss(pipe)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the sweep itself answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send(None)  # asks for the study, so that the sweep never waits for our imports
        study = pipe.recv()
        while True:
            try:
                pipe.send(study.run(pipe.recv()))
            except InputError as error:
                pipe.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run_on_cluster(study: Study, runs: Sequence[Run], address: str) -> Iterator[tuple[Run, Record]]:
    """Dask gives a dead worker's runs to another."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it: pip install ".[distributed]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        if not client.nthreads():
            note = f"Waiting for a worker. Start one with `dask worker {address}`."
            print(note, file=sys.stderr, flush=True)
        # A task, and not scattered data, so that it can be made again if its worker dies.
        shared = client.submit(_unpack, zlib.compress(pickle.dumps(study)))
        futures = {client.submit(_run_on_study, shared, *run): run for run in runs}
        for future in distributed.as_completed(list(futures)):
            try:
                record = future.result()
            except (
                distributed.KilledWorker,
                CancelledError,
                OSError,
                ImportError,
                RuntimeError,  # from a scheduler that cannot import us
            ) as error:
                raise InputError(
                    f"The cluster at {address} failed ({error!r}). Check that it runs, and that "
                    "the scheduler and each worker have this release of spacy_partial. Then run "
                    "the command again; it resumes."
                ) from None
            yield futures[future], record


def _unpack(packed: bytes) -> Study:
    return pickle.loads(zlib.decompress(packed))


def _run_on_study(study: Study, budget: float, repeat: int, scheme: str) -> Record:
    return study.run(Run(budget, repeat, scheme))
