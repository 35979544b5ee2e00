import ctypes
import os
import socket
import subprocess
import sys

import psutil
import pytest

from engine.project import file
from engine.runs.runs import Runs
from engine.studies import pools
from engine.studies.plan import Plan
from engine.worker import jobs, replies
from tests.helpers import ROOT, convas, do, refusal

VARIED = ["--folds", 2, "--epochs", 3, "--vary", "training.learning_rate=1e-7,0.02"]


def test_variants_are_ranked_on_validation_and_the_winner_is_tested(table_project):
    facts = convas("study", table_project, *VARIED, "--retrain")
    best, worst = facts["candidates"]
    assert (
        best["name"] == "learning_rate = 0.02"
        and len(best["scores"]) == 2
        and best["mean"] > worst["mean"] + 0.1
    )
    trials = Runs(Runs.of(table_project).studies.get("1").folder).all()
    assert len(trials) == 4 and not any(run.evaluation("test").exists for run in trials)
    winner = Runs.of(table_project).get(facts["winner"]["run"]).document()
    assert (
        winner.data.split.validation,
        winner.training.learning_rate,
        facts["winner"]["part"],
    ) == (0, 0.02, "test")


def test_a_stopped_study_goes_on_where_it_was(table_project):
    def stop_after_one(event, controls):
        if isinstance(event, replies.StudyAdvanced):
            controls.stop()

    job = jobs.Study(project=table_project, document=file.load(table_project), plan=Plan(repeats=2))
    first = do(job, stop_after_one).findings
    assert not first.finished and len(first.candidates[0].scores) == 1
    assert (
        convas("study", table_project, "--resume")["candidates"][0]["scores"][0]
        == first.candidates[0].scores[0]
    )
    assert len(Runs(Runs.of(table_project).studies.get("1").folder).all()) == 2


def test_a_search_keeps_to_its_ranges_and_its_time(table_project):
    ranges = ["--range", "dense_1.units=4:16", "dropout_1.rate=0:0.5", "--epochs", 2]
    found = convas("study", table_project, "--search", 2, *ranges)["candidates"]
    assert len(found) == 2 and all(
        each["settings"]["dense_1.units"] in range(4, 17) for each in found
    )
    assert (
        len(
            convas("study", table_project, "--search", 50, "--minutes", 0.005, *ranges)[
                "candidates"
            ]
        )
        == 1
    )


def test_a_bad_plan_is_refused_before_any_run(table_project):
    assert "no setting dense_9.units" in refusal(
        "study", table_project, "--vary", "dense_9.units=1,2"
    )
    assert "test set" in refusal("study", table_project, "--vary", "data.split.seed=1,2")
    assert not Runs.of(table_project).studies.all()


def test_a_pool_of_a_process_for_each_gpu_gives_the_local_scores(table_project, monkeypatch):
    job = jobs.Study(project=table_project, document=file.load(table_project), plan=Plan(folds=2))
    local = do(job).findings.candidates[0].scores
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(pools, "nvidia_gpus", lambda: ["first", "second"])
    before, seen = set(psutil.Process().children()), set()

    def look(event, controls):
        seen.update(
            each for each in psutil.Process().children() if "spawn_main" in "".join(each.cmdline())
        )

    assert do(job, look).findings.candidates[0].scores == local
    assert len(seen - before) == 3 and not any(each.is_running() for each in seen - before)


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, on loopback."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", "--port", str(port), *local]]
    commands += [
        [
            *dask,
            "worker",
            address,
            "--no-nanny",
            "--nthreads",
            "1",
            "--local-directory",
            str(tmp_path),
            *local,
        ]
    ] * 2
    processes = [subprocess.Popen(each, cwd=ROOT, stderr=subprocess.DEVNULL) for each in commands]
    import distributed

    with distributed.Client(address, timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        yield address, client
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version"),
    reason="Dask waits for Windows's coarse clock to show a time twice, and Wine's never does",
)
def test_a_cluster_gives_the_local_scores_even_if_a_worker_is_killed(cluster, table_project):
    address, client = cluster
    job = jobs.Study(project=table_project, document=file.load(table_project), plan=Plan(folds=3))
    workers, killed = client.run(os.getpid), []

    def kill_the_first_with_the_samples(event, controls):
        if not killed and (holders := [each for each in client.who_has().values() if each]):
            killed.append(psutil.Process(workers[holders[0][0]]))
            killed[0].kill()

    remote = do(job.changed(cluster=address), kill_the_first_with_the_samples).findings
    assert killed and len(client.run(os.getpid)) == 1
    assert remote.candidates[0].scores == do(job).findings.candidates[0].scores
    single = convas("train", table_project, "--cluster", address)
    assert single["scores"] == Runs.of(table_project).get("1").record().scores
