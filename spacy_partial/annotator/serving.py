"""Running the app under uvicorn, beside the trainer's process."""

import asyncio
import errno
import gc
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from .api import Api
from .folder import LOG

LOOPBACK = "127.0.0.1"
_PATIENCE = 3.0  # seconds for the trainer to end
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Called before any slow work, so that these faults are told at once."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError('The page needs a web server. Run: pip install "spacy_partial[annotate]"')
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"--host {host} is no address of this machine ({error}). Give one that is, or "
                "0.0.0.0 for all of them."
            ) from None
        problem = "is in use" if error.args[0] == errno.EADDRINUSE else f"is refused ({error})"
        raise InputError(
            f"Port {port} {problem}. Give another with --port, or --port 0 for any free one."
        ) from None
    # Otherwise a reply's body waits 40 ms for the browser to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Where a browser finds it."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def serve(folder: Path, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Until Ctrl+C."""
    import uvicorn

    from .app import make_app

    background = _Background(folder)
    api = Api(folder, background.notify)

    @asynccontextmanager
    async def lifespan(app: Any) -> AsyncIterator[None]:
        api.start()
        api.warm_up()
        running = asyncio.create_task(background.run(api))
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
        self.process: subprocess.Popen | None = None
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
        """A new interpreter and two pipes work on every system, and in any event loop."""
        with (self.folder / LOG).open("wb") as log:
            process = self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.background", self.folder.resolve()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**_ONE_THREAD, **os.environ, "PYTHONUTF8": "1"},
            )
        assert process.stdin
        assert process.stdout
        passing = asyncio.create_task(self._pass_on(process.stdin))
        try:
            while (line := await asyncio.to_thread(process.stdout.readline)).endswith(b"\n"):
                try:
                    api.receive(*json.loads(line))
                except sqlite3.Error as error:
                    api.failure = f"The database says: {error}. Check the disk."
        finally:
            passing.cancel()
            _stop(process)
        return process.returncode

    async def _pass_on(self, pipe: IO[bytes]) -> None:
        with suppress(OSError):  # the trainer has ended, which `_run_once` sees
            while True:
                await self._notified.wait()
                self._notified.clear()
                pipe.write("".join(f"{message}\n" for message in self._messages).encode())
                pipe.flush()
                self._messages.clear()


def _stop(process: subprocess.Popen) -> None:
    """It ends when its input does. Only one that is deep in compiled code has to be killed."""
    assert process.stdin
    assert process.stdout
    with suppress(OSError):
        process.stdin.close()
    try:
        process.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    process.stdout.close()
