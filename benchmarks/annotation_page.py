"""How soon the annotation page shows its first question, the next one, and a long history.

It starts the real command on made-up text and answers in headless Chromium, while the model
retrains. A time runs from the key press, through the commit, to the frame that shows the result.
Beside it stands the processor time of the server and the browser, which other work does not swell.

    python benchmarks/annotation_page.py [--tokens 1000000] [--answers 200] [--history 100000]
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from spacy_partial import Mark
from spacy_partial.annotation.questions import Question
from spacy_partial.annotator.database import DATABASE
from spacy_partial.annotator.passages import TaskMark
from spacy_partial.annotator.store import Entry, Store

SENTENCE = 20  # tokens
THINKING = 0.3  # seconds between answers, which is faster than any person
LABELS = ("NAME", "OTHER")
TOKENISING = "import spacy, sys; list(spacy.blank('en').tokenizer.pipe(open(sys.argv[1])))"

FIRST_FRAME = """async () => {
  Object.assign((await import("./input.js")).timing, { glance: 0, pause: 0 });
  do await new Promise(requestAnimationFrame); while (!document.querySelector(".passage"));
}"""

# Returns the milliseconds, and what the trainer was doing before and after.
PRESS = """async (key) => {
  const status = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
  const activity = async () => (await (await fetch("api/status", status)).json()).activity;
  const before = await activity();
  const start = performance.now();
  await new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (document.body.dataset.busy !== "false") return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(resolve));
    }).observe(document.body, { attributes: true });
    document.dispatchEvent(new KeyboardEvent("keydown", { key }));
  });
  return [performance.now() - start, before, await activity()];
}"""


def made_up_text(n_tokens):
    """Words with Zipf's frequencies. One in eight is a name, and has a capital."""
    rng = np.random.default_rng(0)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    words = ["".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(50_000)]
    words = np.array([word.title() if k % 8 == 7 else word for k, word in enumerate(words)])
    weights = 1 / np.arange(1, len(words) + 1)
    rows = rng.choice(words, (n_tokens // SENTENCE, SENTENCE - 1), p=weights / weights.sum())
    return "".join(f"{' '.join(row)} .\n" for row in rows)


def cpu_seconds():
    """Of the server and the browser together. The trainer works beside them, and is left out."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "annotate" in process.cmdline() or "chrom" in process.name():
                total += sum(process.cpu_times()[:2])
    return total


def pressed(page, key):
    """The milliseconds on the clock and of the processor, and what the trainer was doing."""
    start = cpu_seconds()
    milliseconds, before, after = page.evaluate(PRESS, key)
    return milliseconds, 1000 * (cpu_seconds() - start), before if before == after else "changing"


def answer(page, count, times):
    """Each time is filed under what the trainer was doing."""
    for _ in range(count):
        asked = "".join(page.locator(".passage .asked").all_text_contents())
        key = "1" if asked.istitle() and " " not in asked else "n" if asked else "Enter"
        *taken, activity = pressed(page, key)
        times[activity].append(taken)
        time.sleep(THINKING)


@contextmanager
def served(page, *arguments):
    command = [sys.executable, "-m", "spacy", "partial", "annotate", *arguments, "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        page.goto(next(line for line in server.stdout if "http://" in line).split()[1])
        page.evaluate(FIRST_FRAME)
        yield
    finally:
        page.goto("about:blank")
        server.kill()
        server.communicate()


def add_answers(folder, count):
    """About the first words of the passages, written straight to the store."""
    with closing(Store(folder / DATABASE)) as store, store.transaction():
        passages = list(store.passages())
        for k in range(count):
            number, passage = passages[k % len(passages)]
            start, end = passage.tokens[k // len(passages)]
            question = Question("ner", "span", number, start, end, None, (0, len(passage.text)))
            entry = Entry(str(k), number, "question", question._asdict(), 2.0, SENTENCE)
            mark = Mark("span", start, end, (LABELS[k % 2],))
            store.add_answer(entry, [TaskMark("ner", mark)], ())


def time_answers(page, count):
    print(
        "view      trainer   answers  median ms  99% ms  worst ms  mean CPU ms   (target: 100 ms)"
    )
    for view, key in (("question", "q"), ("list", "k")):
        times = defaultdict(list)
        page.evaluate(PRESS, key)
        answer(page, count // 2, times)
        for activity in sorted(times):
            clock, cpu = np.transpose(times[activity])
            median, most, worst = np.percentile(clock, [50, 99, 100])
            figures = f"{len(times[activity]):7}  {median:9.0f}  {most:6.0f}  {worst:8.0f}"
            print(f"{view:8}  {activity:8}  {figures}  {cpu.mean():11.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--answers", type=int, default=200, help="Half in each view.")
    parser.add_argument("--history", type=int, default=100_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, texts = Path(scratch, "work"), Path(scratch, "texts.txt")
        texts.write_text(made_up_text(arguments.tokens))
        browser = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=browser).new_page()
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", TOKENISING, texts], check=True)
        peer, idle = time.perf_counter() - start, cpu_seconds()
        start = time.perf_counter()
        with served(page, folder, texts, "--labels", ",".join(LABELS)):
            first = time.perf_counter() - start
            print(
                f"The first question came after {first:.1f} s (target: 5 s), which is "
                f"{first / peer:.2f} times what spaCy takes to start and tokenise the pool. "
                f"It took {cpu_seconds() - idle:.1f} s of processor time.",
                flush=True,
            )
            time_answers(page, arguments.answers)
        add_answers(folder, arguments.history)
        with served(page, folder):
            times, cpu = np.transpose([pressed(page, key)[:2] for key in "hp" * 10][::2])
            print(
                f"A history of {arguments.history:,} answers opened in {np.median(times):.0f} ms, "
                f"and at worst {max(times):.0f} ms (target: 300 ms). "
                f"It took {cpu.mean():.0f} ms of processor time."
            )


if __name__ == "__main__":
    main()
