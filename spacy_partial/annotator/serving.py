"""Running the app under uvicorn, beside the trainer's process."""

import asyncio
import errno
import gc
import json
import os
import signal
import socket
import sqlite3
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError
from .api import Api
from .folder import LOG

_LONGEST_LINE = 2**30  # bytes from the trainer
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")


def listen(port: int) -> socket.socket:
    """Called before any slow work, so that these two faults are told at once."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError('The page needs a web server. Run: pip install "spacy_partial[annotate]"')
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error})"
        raise InputError(
            f"Port {port} {problem}. Give another with --port, or --port 0 for any free one."
        ) from None
    # Otherwise a reply's body waits 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(folder: Path, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Until Ctrl+C."""
    import uvicorn

    from .app import make_app

    background = _Background(folder)
    api = Api(folder, background.notify)

    @asynccontextmanager
    async def lifespan(app: Any) -> AsyncIterator[None]:
        api.start()
        running = asyncio.create_task(background.run(api))
        await asyncio.sleep(0)
        api.warm_up()
        gc.collect()
        gc.freeze()  # walking spaCy's objects would hold up an answer now and then
        on_ready()
        yield
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    config = uvicorn.Config(
        make_app(api, lifespan),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the corpus is written too
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    finally:
        api.store.close()


class _Background:
    """The trainer's process. If it dies, a request for training starts another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._messages: set[str] = set()
        self._notified = asyncio.Event()

    def notify(self, message: str) -> None:
        self._messages.add(message)
        self._notified.set()

    async def run(self, api: Api) -> None:
        while True:
            code = await self._run_once(api)
            api.receive("activity", "idle")
            api.receive("failure", f"The training process ended with code {code}.")
            while "training" not in self._messages:
                self._notified.clear()
                await self._notified.wait()
            self.notify("questions")

    async def _run_once(self, api: Api) -> int:
        with (self.folder / LOG).open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.background", self.folder.resolve()),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env={**_ONE_THREAD, **os.environ, "PYTHONUTF8": "1"},
                limit=_LONGEST_LINE,
            )
        assert process.stdin
        assert process.stdout
        passing = asyncio.create_task(self._pass_on(process.stdin))
        try:
            while (line := await process.stdout.readline()).endswith(b"\n"):
                try:
                    api.receive(*json.loads(line))
                except sqlite3.Error as error:
                    api.failure = f"The database says: {error}. Check the disk."
            return await process.wait()
        finally:
            passing.cancel()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _pass_on(self, pipe: asyncio.StreamWriter) -> None:
        while True:
            await self._notified.wait()
            self._notified.clear()
            pipe.write("".join(f"{message}\n" for message in self._messages).encode())
            self._messages.clear()
