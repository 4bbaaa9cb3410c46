"""What the benchmarks share: clocks, commands, and the table of results."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PASSES = 7

# A process inherits its parent's peak memory, so a small one starts the command and reports on it.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


@dataclass
class Bench:
    """data: the folder of corpora. work: a scratch folder. cpu: time by CPU, not by the wall."""

    data: Path
    work: Path
    cpu: bool = False

    def timed(self, function, *arguments):
        clock = time.process_time if self.cpu else time.perf_counter
        start = clock()
        result = function(*arguments)
        return clock() - start, result

    def race(self, *runners, passes=PASSES):
        """Each runner's median seconds and last result. They take turns, after a pass to warm up.

        A runner is a function, and one that makes its input while the clock is stopped.
        """
        seconds, results = [[] for _ in runners], [None] * len(runners)
        for _ in range(passes + 1):
            for k, (run, make_input) in enumerate(runners):
                taken, results[k] = self.timed(run, make_input())
                seconds[k].append(taken)
        return [statistics.median(times[1:]) for times in seconds], results

    def python(self, *arguments):
        """The seconds and peak megabytes of a whole command."""
        command = [sys.executable, "-c", _WATCHER, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{done.stderr}Failed: python {' '.join(command[3:])}")
        wall, cpu, peak = map(float, done.stdout.split())
        return cpu if self.cpu else wall, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)

    def prepare(self, source, task, *options, lang="en"):
        """A folder with train.spacy (90% of `source`), dev.spacy and the default config."""
        folder, settings = self.work / task, [f"--task={task}", f"--lang={lang}"]
        if not (folder / "config.cfg").exists():
            self.partial(
                "convert", self.data / source, "-o", folder / "all.spacy", *settings, *options
            )
            self.partial("split", folder / "all.spacy", "-o", folder)
            self.partial("config", folder / "config.cfg", *settings)
            self.train(folder, "dev.spacy", "--training.max_steps=1")  # compiles the kernels
        return folder

    def partial(self, *arguments):
        self.python("-m", "spacy", "partial", *arguments)

    def train(self, folder, corpus, *options):
        paths = [f"--paths.train={folder / corpus}", f"--paths.dev={folder / 'dev.spacy'}"]
        return self.python("-m", "spacy", "train", folder / "config.cfg", *paths, *options)


def show(measure, ours="", peer="", ratio="", target="", accuracy=""):
    print(
        f"{measure:52}{ours:>11}{peer:>11}{ratio:>8}{target:>9}   {accuracy}".rstrip(), flush=True
    )


def show_speed(measure, size, ours, peer, target, accuracy):
    """From the seconds that each side took for `size` items."""
    show(
        measure,
        f"{size / ours:,.0f}",
        f"{size / peer:,.0f}",
        f"{peer / ours:.1f}x",
        target,
        accuracy,
    )
