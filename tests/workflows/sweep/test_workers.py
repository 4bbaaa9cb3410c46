"""Wherever runs are computed, and whatever is killed, the records are those of one job."""

import multiprocessing
import subprocess
import sys

import pytest

from spacy_partial import InputError
from spacy_partial.workflows.sweep import workers
from spacy_partial.workflows.sweep.grid import sweep
from spacy_partial.workflows.sweep.records import Records
from spacy_partial.workflows.sweep.study import Run

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.usefixtures("no_plots")

BUDGETS, REPEATS, N_RUNS = [2, 5], 6, 24
PAUSING_SWEEP = """
import sys
from spacy_partial.cli import app
from spacy_partial.workflows.sweep.records import Records

add = Records.add
def pause(self, *finished):
    add(self, *finished)
    if len(self.finished) == 3:
        print("paused", flush=True)
        sys.stdin.read()
Records.add = pause
app()
"""


@pytest.fixture
def finish(study, no_plots, tmp_path, monkeypatch):
    """Run a sweep to its end and check its records. Returns the runs that it added."""
    sweep(study, BUDGETS, REPEATS, tmp_path / "alone")
    add = Records.add

    def run(after_three=lambda: None, **where):
        added = []

        def spy(self, run, record):
            add(self, run, record)
            added.append(run)
            if len(added) == 3:
                after_three()

        monkeypatch.setattr(Records, "add", spy)
        sweep(study, BUDGETS, REPEATS, tmp_path / "out", **where)
        alone, out = ((tmp_path / name / "runs.jsonl").read_text() for name in ("alone", "out"))
        assert out == alone
        return added

    return run


def kill_workers_as_they_start(monkeypatch, count):
    start, killed = multiprocessing.context.SpawnProcess.start, []

    def start_and_kill(process):
        start(process)
        if len(killed) < count:
            process.kill()
            killed.append(process)

    monkeypatch.setattr(multiprocessing.context.SpawnProcess, "start", start_and_kill)


def test_two_jobs_outlive_killed_workers(finish, monkeypatch):
    def kill_all():
        for worker in multiprocessing.active_children():
            worker.kill()

    kill_workers_as_they_start(monkeypatch, 1)
    assert len(finish(kill_all, jobs=2)) == N_RUNS
    assert not multiprocessing.active_children()


def test_workers_that_keep_dying_end_the_sweep(study, monkeypatch):
    kill_workers_as_they_start(monkeypatch, 100)
    with pytest.raises(InputError, match="fewer --jobs"):
        list(workers.run_in_processes(study, [Run(5, 0, "espa")], 2))
    assert not multiprocessing.active_children()


def test_a_killed_sweep_leaves_no_orphan_and_resumes(finish, corpora, tmp_path):
    options = [f"--{path.stem}={path}" for path in corpora]
    options += ["--task=chunk", "--learner=sspan", "--budgets=2,5", f"--repeats={REPEATS}"]
    options += ["--jobs=2", f"--output={tmp_path / 'out'}"]
    command = [sys.executable, "-c", PAUSING_SWEEP, "sweep", *options]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "paused\n"
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
        # The children share these pipes, which therefore close only when the last has ended.
        _, errors = process.communicate(timeout=120)
    assert len(children) >= 2
    assert "Traceback" not in errors
    assert len(finish()) == N_RUNS - 3


def loopback_cluster(n_workers, folder):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder),
    )


def test_a_cluster_outlives_a_killed_worker(finish, tmp_path):
    with loopback_cluster(2, tmp_path) as cluster:

        def kill_the_holder_of_the_study():
            holder = next(w for w in cluster.scheduler.workers.values() if w.has_what)
            psutil.Process(cluster.workers[holder.name].pid).kill()

        added = finish(kill_the_holder_of_the_study, scheduler=cluster.scheduler_address)
    assert len(added) == N_RUNS
    assert not multiprocessing.active_children()


def test_a_cluster_without_workers_is_awaited_until_it_stops(study, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(workers, "_SECONDS_TO_CONNECT", 2)
    as_completed = distributed.as_completed
    # Closing the cluster tries to reach its stopped scheduler for this long.
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, loopback_cluster(0, tmp_path) as cluster:

        def stop_first(futures):
            cluster.sync(cluster.scheduler.close)
            return as_completed(futures)

        monkeypatch.setattr(distributed, "as_completed", stop_first)
        with pytest.raises(InputError, match="it resumes"):
            list(workers.run_on_cluster(study, [Run(5, 0, "espa")], cluster.scheduler_address))
    assert "Waiting for a worker" in capsys.readouterr().err
