"""The server on a socket: who may call it, what outlives it, and its trainer's process."""

import asyncio
import http.client
import json
import multiprocessing
import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.error import HTTPError
from uuid import uuid4

import pytest
import spacy
from annotator.browsing import PATIENCE
from annotator.folders import Server, Site, make_folder, post
from annotator.harbour import LABELS, entities, news, true_answer

from spacy_partial import Annotation
from spacy_partial.annotator.api import ACTIONS
from spacy_partial.annotator.database import DATABASE
from spacy_partial.annotator.serving import _Background
from spacy_partial.annotator.session import revoke_links
from spacy_partial.annotator.store import Store
from spacy_partial.formats import read_corpus


def send(site, path="/api/label", body='{"label": "B"}', **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port)) as connection:
        headers = {"content-type": headers.pop("type", "application/json"), **headers}
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def test_other_hosts_and_origins_are_refused(tmp_path):
    site = Site(make_folder(tmp_path, news(3), labels="A"))
    assert site.serve() == f"http://127.0.0.1:{site.port}/"
    ask, port = partial(send, site), site.port
    for host in ("other.example", f"127.0.0.1.other.example:{port}"):
        assert ask(host=host).status == ask("/", None, host=host).status == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}"):
        assert ask(origin=origin).status == 403
    assert ask(type="text/plain").status == ask(body="[").status == 400
    assert ask(body='{"label": "B", "folder": "another"}').status == 503
    assert ask("/api/receive").status == ask("/..%2fapi.py", None).status == 404
    assert site.labels == ["A"]
    assert ask(origin=f"http://127.0.0.1:{port}").status == 200
    assert "default-src 'none'" in ask("/", None).headers["content-security-policy"]
    site.stop()


def test_with_no_valid_link_no_route_gives_text_or_takes_an_answer(tmp_path):
    site = Site(make_folder(tmp_path, ["Ines sailed"], labels="A", annotators="ann,bo"))
    links, url = site.api.people.links, site.serve()
    request = {"question": site.question("Ines"), "verdict": "none", "number": 1, "label": "B"}
    assert post(f"{url}{links['bo']}/", "status")["me"] == "bo"
    revoke_links(site.folder, "bo")
    body = json.dumps({**request, "tab": "", "key": "k", "marks": [], "me": "ann"})
    for link in ("", "/", "/ann", f"/{links['bo']}", f"/{links['ann'][:-1]}"):
        replies = [send(site, f"{link}/api/{action}", body) for action in ACTIONS]
        replies += [send(site, f"{link}/{name}", None) for name in ("", "main.js")]
        assert {(r.status, "not valid" in r.text, "Ines" in r.text) for r in replies} == {
            (403, True, False)
        }
    assert (site.trainer.store.answers(), site.labels) == ([], ["A"])

    # A proxy has its own name, and nobody chooses their own.
    body = json.dumps({**request, "key": "k", "me": "bo"})
    assert send(site, f"/{links['ann']}/api/answer", body, host="proxy.example").status == 200
    assert [mark.by for mark in site.marks()] == ["ann"]
    site.stop()


def test_the_trainer_starts_and_stops_without_fork_or_signals(tmp_path, monkeypatch):
    """Windows has neither, and starts every process as the method spawn does."""
    folder = make_folder(tmp_path, news(3), labels="A")
    for name in ("fork", "kill", "killpg"):
        monkeypatch.delattr(os, name, raising=False)
    monkeypatch.setattr(
        multiprocessing.context._default_context,
        "_actual_context",
        multiprocessing.get_context("spawn"),
    )
    monkeypatch.setattr("spacy_partial.annotator.serving._PATIENCE", PATIENCE)
    site, background = Site(folder), _Background(folder)

    async def work():
        running = asyncio.create_task(background.run(site.api))
        background.notify("questions")
        while site.api.activity != "idle":
            await asyncio.sleep(0.05)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    asyncio.run(asyncio.wait_for(work(), PATIENCE))
    assert (site.api.failure, background.process.returncode) == (None, 0)
    assert site.cards()


def children(process):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.read_text().rpartition(")")[2].split()[1] == str(process.pid):
                found.append(int(stat.parent.name))
    return found


def has_ended(pid):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="It finds the trainer's process in /proc.")
def test_twenty_people_answer_while_the_model_retrains_and_the_server_is_killed(tmp_path, request):
    names = [f"person{k}" for k in range(20)]
    team = {"annotators": ",".join(names), "overlap": 0.2}
    folder = make_folder(tmp_path, news(400), steps=100_000, labels=LABELS, **team)
    server = Server(folder, people=20)
    request.addfinalizer(server.kill)
    urls, acknowledged = server.urls, []

    def call(name, action, **sent):
        """As the page does, it tries for as long as the server is away."""
        for _ in range(PATIENCE * 4):
            try:
                return post(urls[name], action, tab=name, **sent)
            except HTTPError as error:
                if error.code != 409:
                    raise
                return None
            except (OSError, http.client.HTTPException):
                time.sleep(0.25)
        raise TimeoutError

    def answer(name, count):
        for _ in range(count):
            for card in call(name, "questions")["cards"]:
                key, sent = uuid4().hex, {"question": card["question"], **true_answer(card)}
                if call(name, "answer", key=key, **sent):
                    acknowledged.append((key, name))

    def wait_until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    answer(names[0], 16)
    wait_until(lambda: time.sleep(0.1) or call(names[0], "status")["activity"] == "training")
    with ThreadPoolExecutor(20) as clients:
        work = [clients.submit(answer, name, 5) for name in names]
        wait_until(lambda: len(acknowledged) >= 50)
        [trainer] = children(server.process)
        assert os.getpriority(os.PRIO_PROCESS, trainer) > 0
        server.kill()
        before = list(acknowledged)
        assert has_ended(trainer)
        with closing(Store(folder / DATABASE)) as store:
            assert set(before) <= {(entry.key, entry.maker) for entry in store.answers()}
        server = Server(folder, port=server.port, people=20)
        request.addfinalizer(server.kill)
        assert server.urls == urls
        for each in work:
            each.result()
    server.process.send_signal(signal.SIGINT)
    assert "Train with" in server.process.communicate()[0]
    assert server.process.returncode == 0

    with closing(Store(folder / DATABASE)) as store:
        assert Counter((e.key, e.maker) for e in store.answers()) == Counter(acknowledged)
        assert all(m.by == e.maker for e in store.answers() for _, m in store.given(e).values())
    assert len(acknowledged) > max(len(before), 100)
    docs = read_corpus(folder / "train.spacy", spacy.blank("en"))
    said = [(d.text, m) for d in docs for m in Annotation(d, "ner").marks if m.kind == "span"]
    assert all((m.start, m.end, *m.labels) in entities(text) for text, m in said)
    assert {mark.by for _, mark in said} == set(names)
