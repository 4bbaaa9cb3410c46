"""How soon the annotation page shows the next question while its model retrains.

It starts the real command on made-up text and answers in headless Chromium. A time runs from the
key press, through the commit, to the frame that shows the next question.

    python benchmarks/annotation_page.py [--tokens 1000000] [--answers 300]
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

SENTENCE = 20  # tokens
THINKING = 0.25  # seconds between answers, which is faster than any person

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


def answer(page, count, times):
    """Until so many answers fell wholly within the trainer's work."""
    while len(times["training"]) + len(times["choosing"]) < count:
        asked = "".join(page.locator(".passage .asked").all_text_contents())
        key = "1" if asked.istitle() and " " not in asked else "n" if asked else "Enter"
        milliseconds, before, after = page.evaluate(PRESS, key)
        times[before if before == after else "changing"].append(milliseconds)
        time.sleep(THINKING)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--answers", type=int, default=300, help="Half in each view.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        texts = Path(scratch, "texts.txt")
        texts.write_text(made_up_text(arguments.tokens))
        command = [sys.executable, "-m", "spacy", "partial", "annotate", f"{scratch}/work", texts]
        start = time.perf_counter()
        server = subprocess.Popen(
            [*command, "--labels", "NAME,OTHER", "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        try:
            address = next(line for line in server.stdout if "http://" in line).split()[1]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.wait_for_selector(".passage", timeout=0)
            print(f"The first question came after {time.perf_counter() - start:.0f} s.")
            print("view      trainer   answers  median ms  99% ms  worst ms")
            for view, key in (("question", "q"), ("list", "k")):
                times = defaultdict(list)
                page.evaluate(PRESS, key)
                answer(page, arguments.answers // 2, times)
                for activity in filter(times.get, ("training", "choosing", "idle")):
                    median, most, worst = np.percentile(times[activity], [50, 99, 100])
                    figures = f"{len(times[activity]):7}  {median:9.0f}  {most:6.0f}  {worst:8.0f}"
                    print(f"{view:8}  {activity:8}  {figures}", flush=True)
        finally:
            server.terminate()
            server.communicate()


if __name__ == "__main__":
    main()
