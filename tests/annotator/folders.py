"""Work folders, with their server in this process or in its own."""

import json
import re
import subprocess
import sys
import urllib.request
from uuid import uuid4

from spacy_partial.annotator.api import Api
from spacy_partial.annotator.sources import Sources
from spacy_partial.annotator.starting import prepare
from spacy_partial.annotator.trainer import Trainer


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


class Site:
    """An API and a trainer that works only when told to."""

    def __init__(self, folder):
        self.folder, self.messages = folder, []
        self.api = Api(folder, self.messages.append)
        self.store = self.api.store
        self.trainer = Trainer(
            folder, lambda *sent: self.api.receive(*json.loads(json.dumps(sent)))
        )

    def call(self, action, **request):
        request = json.loads(
            json.dumps({"tab": "one", "key": uuid4().hex, "seconds": 2, **request})
        )
        return json.loads(json.dumps(getattr(self.api, action)(request)))

    def cards(self, count=1, **request):
        return self.call("questions", count=count, **request)["cards"]


class Server:
    """The real command."""

    def __init__(self, *arguments, port=0):
        command = [sys.executable, "-m", "spacy", "partial", "annotate", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--port", str(port)], stdout=subprocess.PIPE, text=True
        )
        self.url = next(line for line in self.process.stdout if "http://" in line).split()[1]
        self.port = int(self.url.rstrip("/").rpartition(":")[2])

    def call(self, action, **request):
        body = json.dumps({"tab": "script", "key": uuid4().hex, "seconds": 2, **request}).encode()
        asked = urllib.request.Request(
            f"{self.url}api/{action}", body, {"content-type": "application/json"}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(asked) as reply:
            return json.load(reply)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
