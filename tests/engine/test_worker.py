"""The real worker process, over its pipes."""

import os
import random
import subprocess
import sys
import time

import numpy as np

from engine.layers import Dense, Dropout, Flatten
from engine.project import file
from engine.runs import events
from engine.runs.runs import Runs
from engine.system.processes import worker_command
from engine.worker import jobs, replies
from tests.helpers import ROOT, convas, design, train

KILLS = int(os.environ.get("CONVAS_KILLS", "2"))
# A checkpoint after every step, so that many kills land in the middle of a write.
EAGER = """
from engine.training import callbacks, trainer
callbacks.CHECKPOINT_SECONDS = trainer.CALL_SECONDS = 0
from engine.worker.server import main
main()
"""


def started(command, job):
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT)
    worker.stdin.write(job.line())
    worker.stdin.flush()
    while not isinstance(event := events.Message.parse(worker.stdout.readline()), events.Stepped):
        assert not isinstance(event, replies.Result), event
    return worker


def test_a_run_killed_at_random_moments_ends_as_if_it_never_was(digits_file, tmp_path):
    document, rng = (
        design(digits_file, Flatten(), Dense(), Dropout(), Dense(), epochs=3 * KILLS + 3),
        random.Random(0),
    )
    file.save(document, project := tmp_path / "killed.convas")
    job, during_a_write = jobs.Train(project=project, document=document), 0
    for _ in range(KILLS):
        with started([sys.executable, "-c", EAGER], job) as worker:
            time.sleep(rng.uniform(0.02, 0.12))
            worker.kill()
        run = Runs.of(project).get("1")
        assert run.is_interrupted()
        during_a_write += any(run.folder.glob(".*.part.*"))
        job = jobs.Resume(project=project, run="1", document=document)
    print(f"{during_a_write} of {KILLS} kills came during a write")
    convas("train", project, "--resume")
    whole = train(document, tmp_path / "whole.convas").weights.read()
    assert all(np.array_equal(value, whole[name]) for name, value in run.weights.read().items())


def test_a_worker_whose_input_closes_keeps_its_model_and_exits(digits_file, tmp_path):
    job = jobs.Train(
        project=tmp_path / "a.convas",
        document=design(digits_file, Flatten(), Dense(), epochs=100_000),
    )
    with started(worker_command(), job) as worker:
        worker.communicate(timeout=60)
    assert worker.returncode == 0
    assert Runs.of(job.project).with_model().record().status == "stopped"


def test_a_worker_whose_input_ends_in_half_a_line_exits_too(digits_file, tmp_path):
    job = jobs.Train(
        project=tmp_path / "a.convas",
        document=design(digits_file, Flatten(), Dense(), epochs=100_000),
    )
    with started(worker_command(), job) as worker:
        try:
            worker.communicate(job.line()[:50], timeout=60)
        finally:
            worker.kill()
    assert Runs.of(job.project).with_model().record().status == "stopped"
