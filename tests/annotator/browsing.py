"""A tab of headless Chromium, which is worked with real mouse, touch and key events."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 240  # seconds, for a first run that compiles kernels on a busy machine

_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first is the lightest

expect.set_options(timeout=PATIENCE * 1000)

# The middle of a character of the text, counted without the labels that are drawn in it
_POINT = """([within, part, last]) => {
  const cells = [...document.querySelectorAll(`${within} .cell`)];
  let at = cells.map((cell) => cell.textContent).join("").indexOf(part);
  if (at < 0) throw new Error(`${part} is not shown`);
  at += last ? part.length - 1 : 0;
  const cell = cells.find((each) => (at -= each.textContent.length) < 0);
  const range = new Range();
  range.setStart(cell.firstChild, at + cell.textContent.length);
  range.setEnd(cell.firstChild, at + cell.textContent.length + 1);
  const box = range.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""
# Playwright's own selectors would take most of these tests' time.
_SETTLED = """(patience) => new Promise((resolve, reject) => {
  const isIdle = () => document.querySelector("body[data-busy=false], dialog[open]");
  // A key that waited for the page's own refresh makes it busy again straight afterwards.
  const look = () => isIdle() && setTimeout(() => isIdle() && resolve());
  window.watcher?.disconnect();
  window.watcher = new MutationObserver(look);
  watcher.observe(document.body, { subtree: true, attributeFilter: ["data-busy", "open"] });
  setTimeout(reject, patience, new Error("The page is still busy."));
  look();
})"""
_TEXTS = "(selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)"
_BOXES = """() => [...document.querySelectorAll(".passage mark")].map((box) => [
  +box.dataset.start, +box.dataset.end, box.querySelector(":scope > .chip")?.textContent ?? ""])"""
_MIDDLE = """(selector) => {
  const box = document.querySelector(selector).getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""
_NO_WAITING = (
    'async () => void Object.assign((await import("./input.js")).timing, {glance: 0, pause: 0})'
)


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not path:
        pytest.skip("There is no chromium on PATH, so the annotation page is not tested.")
    # No name resolves, so the browser reaches nothing but our servers.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[offline, "--disable-gpu"])
        yield browser.new_context(viewport={"width": 1100, "height": 720}, has_touch=True)


class Tab:
    """Unless it `reads`, the page does not wait for a new question to be taken in."""

    def __init__(self, browser, url, reads=False):
        self.page, self.faults, self.reads = browser.new_page(), [], reads
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        origin = "/".join(url.split("/")[:3])
        self.page.on("request", lambda r: r.url.startswith(origin) or self.faults.append(r.url))
        self.page.goto(url)
        self._loaded()

    def reload(self):
        self.page.reload()
        self._loaded()

    def _loaded(self):
        if not self.reads:
            self.page.evaluate(_NO_WAITING)
        self.wait()

    def wait(self):
        self.page.evaluate(_SETTLED, PATIENCE * 1000)
        assert self.faults == []

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
            self.wait()

    def press_on_layout(self, key, code):
        """The key at the position `code`, on a keyboard where it writes `key`."""
        session = self.page.context.new_cdp_session(self.page)
        for kind in ("keyDown", "keyUp"):
            session.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code})
        self.wait()

    def type(self, key, text):
        self.press(key)
        self.page.keyboard.insert_text(text)
        self.press("Enter")

    def button(self, key):
        self.page.mouse.click(*self.page.evaluate(_MIDDLE, f'button[data-key="{key}"]'))
        self.wait()

    def point(self, part, last=False, within=".passage"):
        return self.page.evaluate(_POINT, [within, part, last])

    def click(self, part):
        self.page.mouse.click(*self.point(part))
        self.wait()

    def drag(self, part, within=".passage", backwards=False):
        """From the first character of `part` to its last."""
        ends = [self.point(part, last, within) for last in (backwards, not backwards)]
        self.page.mouse.move(*ends[0])
        self.page.mouse.down()
        self.page.mouse.move(*ends[1], steps=2)
        self.page.mouse.up()
        self.wait()

    def swipe(self, part):
        session = self.page.context.new_cdp_session(self.page)
        first, last = ([dict(zip("xy", self.point(part, end)))] for end in (False, True))
        for kind, points in [("touchStart", first), ("touchMove", last), ("touchEnd", [])]:
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        expect(self.page.locator(".passage :is(.selected, .asked)").last).to_contain_text(part[-1])

    def text(self, selector):
        return "".join(self.page.evaluate(_TEXTS, selector))

    @property
    def passage(self):
        return self.text(".passage .cell")

    @property
    def notice(self):
        return self.text("#notice")

    def drawn(self):
        """The edges and the label of each box in the passage."""
        return sorted(map(tuple, self.page.evaluate(_BOXES)))
