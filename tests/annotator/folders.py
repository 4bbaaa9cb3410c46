"""Work folders, with their server in this process or in its own."""

import json
import re
import subprocess
import sys
import threading
import urllib.request
from urllib.parse import urlsplit
from uuid import uuid4

import uvicorn

from spacy_partial import Mark
from spacy_partial.annotation.questions import Question
from spacy_partial.annotator.api import Api
from spacy_partial.annotator.app import make_app
from spacy_partial.annotator.serving import address_of, listen
from spacy_partial.annotator.sources import Sources
from spacy_partial.annotator.starting import prepare
from spacy_partial.annotator.trainer import Trainer

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def make_folder(tmp_path, lines, name="work", steps=10, **sources):
    """Its config trains for a few steps only."""
    texts = tmp_path / f"{name}.{'jsonl' if isinstance(lines[0], dict) else 'txt'}"
    rows = (json.dumps(line) if isinstance(line, dict) else line for line in lines)
    texts.write_text("\n".join(rows), encoding="utf-8")
    prepare(tmp_path / name, Sources([texts], **sources))
    shorten_training(tmp_path / name, steps)
    return tmp_path / name


def shorten_training(folder, steps):
    config = folder / "config.cfg"
    text = re.sub(r"(max_steps|eval_frequency) = \d+", rf"\1 = {steps}", config.read_text())
    config.write_text(text)


def span(text, part, *labels, kind="span", link=None, by=None):
    start = text.index(part)
    return Mark(kind, start, start + len(part), labels, link=link and span(text, link)[1:3], by=by)


class Site:
    """An API and a trainer that works only when told to."""

    def __init__(self, folder):
        self.folder, self.messages = folder, []
        self.api = Api(folder, self.messages.append)
        self.store = self.api.store
        self.trainer = Trainer(
            folder, lambda *sent: self.api.receive(*json.loads(json.dumps(sent)))
        )

    @property
    def labels(self):
        return self.store.label_sets[self.store.tasks[-1].name]

    def call(self, action, **request):
        request = json.loads(
            json.dumps({"tab": "one", "key": uuid4().hex, "seconds": 2, **request})
        )
        return json.loads(json.dumps(getattr(self.api, action)(request)))

    def cards(self, count=1, **request):
        return self.call("questions", count=count, **request)["cards"]

    def marks(self):
        """Read on another connection than the server's."""
        return [mark for marks in self.trainer.store.all_marks().values() for _, mark in marks]

    def question(self, part, kind="span", proposal=None, link=None, task=0):
        """About the first passage that holds `part`, and is not held out."""
        held_out = self.trainer.held_out
        number, text = next(
            (n, p.text)
            for n, p in self.trainer.store.passages()
            if part in p.text and n not in held_out
        )
        at, name = span(text, part, link=link), self.trainer.store.tasks[task].name
        return Question(name, kind, number, *at[1:3], at.link, (0, len(text)), proposal)._asdict()

    def ask(self, *questions):
        """Make these the queue."""
        self.api.receive("questions", [{**question, "keyword": ""} for question in questions])

    def serve(self, port=0):
        """In a thread. Returns the address."""
        listener = listen(port)
        self.server = uvicorn.Server(uvicorn.Config(make_app(self.api), log_config=None, ws="none"))
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.port, self.url = listener.getsockname()[1], address_of(listener)
        self.thread.start()
        return self.url

    def stop(self):
        self.server.should_exit = True


def post(url, action, **request):
    body = json.dumps({"tab": "script", "key": uuid4().hex, "seconds": 2, **request}).encode()
    asked = urllib.request.Request(f"{url}api/{action}", body, {"content-type": "application/json"})
    with _DIRECT.open(asked) as reply:
        return json.load(reply)


class Server:
    """The real command. `urls` has an address for each person, or else one."""

    def __init__(self, *arguments, port=0, people=1):
        command = [sys.executable, "-m", "spacy", "partial", "annotate", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--port", str(port)], stdout=subprocess.PIPE, text=True
        )
        lines = (line for line in self.process.stdout if "http://" in line)
        self.urls = dict(next(lines).split()[:2] for _ in range(people))
        self.port = urlsplit(next(iter(self.urls.values()))).port

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
