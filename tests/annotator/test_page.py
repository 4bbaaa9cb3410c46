"""The page in headless Chromium, by keyboard."""

import http.client
import os
import shutil
import signal
import threading
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

import pytest
import spacy
import uvicorn
from annotator.folders import Server, Site, make_folder, shorten_training
from annotator.harbour import entities, news
from playwright.sync_api import expect, sync_playwright
from spacy.cli.train import train

from spacy_partial import Annotation, Mark
from spacy_partial.annotator.app import make_app
from spacy_partial.annotator.serving import listen
from spacy_partial.annotator.store import DATABASE, Store
from spacy_partial.formats import read_corpus

PATIENCE = 240  # seconds, for a first run that compiles kernels on a busy machine

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("There is no chromium on PATH, so the annotation page is not tested.")
    # No name resolves, so the browser reaches nothing but our servers.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[offline]).new_context()


class Tab:
    def __init__(self, browser, url):
        self.page, self.faults = browser.new_page(), []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda r: r.url.startswith(url) or self.faults.append(r.url))
        self.page.goto(url)
        expect(self.page.locator(".passage")).to_be_visible()

    def press(self, keys):
        """All at once, as a fast typist would. Then wait for the page, or for a dialog."""
        for key in keys.split():
            self.page.keyboard.press(key)
        self.page.wait_for_selector("body[data-busy=false], dialog[open]")
        assert self.faults == []

    def type(self, key, text):
        self.press(key)
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def text(self, selector):
        return self.page.text_content(selector)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a folder whose server is a thread here. Returns a tab, and a reader of the marks."""
    running = []

    def open_folder(lines, **sources):
        site, listener = Site(make_folder(tmp_path, lines, **sources)), listen(0)
        site.trainer.work(["questions"])
        server = uvicorn.Server(uvicorn.Config(make_app(site.api), log_config=None, ws="none"))
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        running.append(server)
        tab = Tab(browser, f"http://127.0.0.1:{listener.getsockname()[1]}/")
        return tab, lambda: [m for marks in site.trainer.store.all_marks().values() for m in marks]

    yield open_folder
    for page in browser.pages:
        page.close()
    for server in running:
        server.should_exit = True


def span(text, part, *labels, kind="span", link=None):
    start = text.index(part)
    return Mark(kind, start, start + len(part), labels, link=link and span(text, link)[1:3])


def test_markup_stays_text_and_emoji_do_not_shift_offsets(opened):
    text = "👩‍👩‍👧 𠮷 <img src=x onerror=alert(1)> </script> &amp; Ines Harlow sailed 🚢 to Velmor"
    tab, marks = opened([text], labels="<b>WHO</b>,SHIP")
    assert tab.text(".passage") == text
    tab.type("/", "Ines")
    tab.press("ArrowRight 1")
    assert marks() == [span(text, "Ines Harlow", "<b>WHO</b>")]
    assert tab.text(".passage .chip") == "<b>WHO</b>"
    tab.type("/", "🚢")
    tab.type("l", "<i>NEW")
    assert marks()[1:] == [span(text, "🚢", "<i>NEW")]
    assert tab.page.locator("body :is(img, script, b, i)").count() == 0

    def answer(keys):
        tab.type("/", "sailed")
        tab.press(keys)
        said = marks()[2:]
        tab.press("u")
        return said

    assert answer("e 2 3 Enter") == [span(text, "sailed", "<i>NEW", "SHIP")]
    assert answer("n") == [span(text, "sailed", kind="outside")]
    assert answer("Shift+N") == [span(text, "sailed", kind="reject")]
    assert answer("s") == []
    [either] = answer("e ArrowRight 2 Enter")
    assert either.options == (span(text, "sailed", "SHIP"), span(text, "sailed 🚢", "SHIP"))

    before = marks()
    tab.press("Shift+ArrowLeft 2")
    assert "Ines Harlow\u2069” is <b>WHO</b>" in tab.text("dialog")
    tab.press("Escape")
    assert marks() == before
    tab.press("2")
    tab.press("Enter")
    assert marks() == [before[1], span(text, "Harlow sailed", "SHIP")]
    tab.page.reload()
    tab.page.wait_for_selector(".passage")
    tab.press("u")
    assert marks() == before


def test_right_to_left_text_is_laid_out_and_moved_through_as_it_reads(opened):
    text = "הספינה של דנה לוי יצאה מהנמל"
    tab, marks = opened([text], labels="PERSON", lang="he")
    tab.type("/", "דנה")
    before, keyword = (
        tab.page.locator(f".current {s}").bounding_box() for s in (".before", "mark")
    )
    assert before["x"] > keyword["x"]
    first, second = (token.bounding_box() for token in tab.page.locator(".token").all()[:2])
    assert first["x"] > second["x"]
    tab.press("ArrowLeft")
    tab.page.dispatch_event("body", "keydown", {"key": "ט", "code": "KeyY"})  # a Hebrew keyboard
    tab.press("")
    assert marks() == [span(text, "דנה לוי", "PERSON")]


def test_japanese_is_divided_into_words(opened):
    text = "𠮷田は港を出た"
    tab, marks = opened([text], task="segment", lang="ja")
    at = text.index(tab.text(".passage .asked"))
    tab.page.click("button.no")
    tab.press("")
    assert marks() == [Mark("boundary", at, at + 1, ("no",))]
    tab.type("/", "港")
    tab.press("u c ArrowRight Space Space Space Space Enter")
    assert sorted(marks()) == [
        span(text, w, kind="word") for w in ["𠮷田", "は", "港", "を", "出た"]
    ]


WHOLE = "Mo sang and rowed"


@pytest.mark.parametrize(
    ("task", "labels", "keys", "expected"),
    [
        (
            "chunk",
            "NP,VP",
            "1 2 1 u Home ArrowRight Shift+ArrowRight Shift+ArrowRight 2",
            [span(WHOLE, "Mo", "NP"), span(WHOLE, "sang and rowed", "VP")],
        ),
        (
            "tag",
            "N,V,C",
            "1 2 ArrowRight e 1 2 Enter Enter 3",
            [
                span(WHOLE, word, *tags, kind="tag")
                for word, tags in zip(WHOLE.split(), ["N", "V", "C", "NV"])
            ],
        ),
        (
            "srl",
            "ARG0,ARG1",
            "ArrowRight Space End Space Home 1 ArrowUp Home 2 Home Backspace",
            [
                *(span(WHOLE, verb, kind="predicate") for verb in ("sang", "rowed")),
                span(WHOLE, "Mo", "ARG0", kind="role", link="rowed"),
                *(span(WHOLE, WHOLE, kind="complete", link=verb) for verb in ("sang", "rowed")),
            ],
        ),
        (
            "temporal",
            None,
            "ArrowRight Space End Space 1",
            [
                *(span(WHOLE, verb, kind="event") for verb in ("sang", "rowed")),
                span(WHOLE, "sang", "BEFORE", kind="relation", link="rowed"),
            ],
        ),
    ],
    ids=["chunk", "tag", "srl", "temporal"],
)
def test_annotating_a_passage_completely(opened, task, labels, keys, expected):
    tab, marks = opened([WHOLE], task=task, labels=labels)
    tab.press(f"c {keys} Enter u")
    assert marks() == []
    tab.press("Enter")  # undo brought the work back
    assert set(marks()) == {*expected, *[span(WHOLE, WHOLE, kind="complete")] * (task != "tag")}


def test_a_question_about_a_whole_sentence(opened):
    text = "we left the harbour at dawn. then the petrel met the old pilot boat."
    tab, marks = opened([text], labels="SHIP")
    shown = tab.text(".passage").strip()
    assert shown in ("we left the harbour at dawn.", "then the petrel met the old pilot boat.")
    tab.press("1 u ArrowRight ArrowRight 1 Enter")
    [ship, complete] = marks()
    assert (text[ship.start : ship.end], ship.labels) == (shown.split()[2], ("SHIP",))
    assert complete == span(text, shown, kind="complete")
    tab.press("u")
    assert (marks(), tab.text(".passage").strip()) == ([], shown)


def test_other_hosts_and_origins_are_refused(tmp_path):
    site, listener = Site(make_folder(tmp_path, [WHOLE], labels="A")), listen(0)
    address, port = listener.getsockname()
    server = uvicorn.Server(uvicorn.Config(make_app(site.api), log_config=None, ws="none"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()

    def ask(path="/api/label", body='{"label": "B"}', **headers):
        with closing(http.client.HTTPConnection(address, port)) as connection:
            headers = {"content-type": headers.pop("type", "application/json"), **headers}
            connection.request("POST" if body else "GET", path, body, headers)
            return connection.getresponse()

    assert address == "127.0.0.1"
    for host in ("other.example", f"127.0.0.1.other.example:{port}"):
        assert ask(host=host).status == ask("/", None, host=host).status == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}"):
        assert ask(origin=origin).status == 403
    assert ask(type="text/plain").status == ask(body="[").status == 400
    assert ask(body='{"label": "B", "folder": "another"}').status == 503
    assert ask("/api/receive").status == ask("/..%2fapi.py", None).status == 404
    assert site.api.labels == ["A"]
    assert ask(origin=f"http://127.0.0.1:{port}").status == 200
    assert "default-src 'none'" in ask("/", None).headers["content-security-policy"]
    server.should_exit = True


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


def mark_entities(tab):
    tokens = tab.page.locator(".token").all_text_contents()
    text, starts = tab.text(".passage"), [0]
    for token, following in pairwise(tokens):
        starts.append(text.index(following, starts[-1] + len(token)))
    for start, end, label in entities(text):
        inside = [k for k, at in enumerate(starts) if start <= at < end]
        tab.page.locator(".token").nth(inside[0]).click()
        key = next(k for k in "123" if label in tab.text(f".label >> nth={int(k) - 1}"))
        tab.press("Shift+ArrowRight " * (len(inside) - 1) + key)
    tab.press("Enter")


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="It finds the trainer's process in /proc.")
def test_from_raw_text_to_a_pipeline_with_two_tabs_and_a_killed_server(browser, tmp_path, request):
    folder, texts, terms = tmp_path / "work", tmp_path / "news.txt", tmp_path / "terms.csv"
    texts.write_text("\n".join(news(120)))
    terms.write_text("term,label\nPetrel,SHIP\nHalcyon,SHIP\nNorvik,PORT\nTarnholm,PORT\n")
    server = Server(folder, texts, "--terms", terms, "--labels", "PERSON")
    request.addfinalizer(server.kill)
    shorten_training(folder, 80)
    one, two = Tab(browser, server.url), Tab(browser, server.url)
    rows = [set(tab.page.locator(".line").all_text_contents()) for tab in (one, two)]
    assert rows[0].isdisjoint(rows[1])
    for _ in range(5):
        one.press("y")
        two.press("y")

    # An answer that is on its way when the server dies
    one.page.route("**/api/answer", lambda route: route.abort())
    with one.page.expect_event("requestfailed"):
        one.page.keyboard.press("y")

    [trainer] = children(server.process)
    assert os.getpriority(os.PRIO_PROCESS, trainer) > 0
    server.kill()
    assert has_ended(trainer)
    with closing(Store(folder / DATABASE)) as store:
        assert sum(map(len, store.all_marks().values())) == 10
    one.page.unroute("**/api/answer")
    expect(one.page.locator("#alarm")).to_contain_text("does not answer")
    server = Server(folder, port=server.port)
    request.addfinalizer(server.kill)
    expect(two.page.locator("#status")).to_contain_text("11 answers")
    two.page.close()

    one.press("q")
    for _ in range(3):
        one.press("c")
        mark_entities(one)
    one.press("d")
    for _ in range(2):
        mark_entities(one)
    one.press("p t")
    expect(one.page.locator("svg circle").first).to_be_visible()
    one.page.close()
    server.process.send_signal(signal.SIGINT)
    assert "and 2 in the dev set" in server.process.communicate()[0]
    assert server.process.returncode == 0

    paths = {f"paths.{name}": str(folder / f"{name}.spacy") for name in ("train", "dev")}
    train(folder / "config.cfg", tmp_path / "trained", overrides=paths)
    nlp = spacy.load(tmp_path / "trained" / "model-best")
    docs = read_corpus(folder / "train.spacy", nlp)
    said = {(d.text, *m[1:4]) for d in docs for m in Annotation(d, "ner").marks if m.kind == "span"}
    found = {
        (d.text, e.start_char, e.end_char, (e.label_,)) for d in docs for e in nlp(d.text).ents
    }
    assert all((start, end, label) in entities(text) for text, start, end, (label,) in said)
    assert len(said & found) >= 0.8 * len(said) > 8
