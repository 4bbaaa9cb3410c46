"""The trainer's process. It reads the server's messages, a line each, and writes JSON lines back.

Its input closes when the server ends, however that happens, and then it ends too.
"""

import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

_NICENESS = 10
_PATIENCE = 2.0  # seconds for which mere answers are gathered before the corpus is written again


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    messages: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever training prints goes to the log

    def send(name: str, value: Any) -> None:
        print(json.dumps([name, value]), file=results, flush=True)

    from .trainer import Trainer

    trainer = Trainer(folder, send)
    while True:
        gathered = _gather(messages)
        try:
            trainer.work(gathered)
        except Exception as error:  # the answers are safe, and the next round may succeed
            traceback.print_exc()
            send("failure", str(error).strip() or repr(error))
        sys.stdout.flush()
        send("activity", "idle" if messages.empty() else "waiting")


def _listen(messages: SimpleQueue[str]) -> None:
    for line in sys.stdin:
        messages.put(line.strip())
    os._exit(0)


def _gather(messages: SimpleQueue[str]) -> set[str]:
    gathered = {messages.get()}
    deadline = time.monotonic() + _PATIENCE
    while True:
        patience = deadline - time.monotonic() if gathered == {"answers"} else 0
        try:
            gathered.add(messages.get(timeout=max(patience, 0)))
        except Empty:
            return gathered


if __name__ == "__main__":
    main(Path(sys.argv[1]))
