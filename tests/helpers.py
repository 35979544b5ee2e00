import contextlib
import io
import json
import os
import shutil
import sys
from pathlib import Path

import onnxruntime
import pandas as pd
import pytest

from engine.cli.main import main
from engine.project import edits, file
from engine.project.data import Data
from engine.project.document import Document
from engine.project.signature import Input, Signature
from engine.project.training import Training
from engine.runs.events import Controls
from engine.runs.runs import Runs
from engine.system.backend_choice import chosen_backend
from engine.tasks.base import DIGITS
from engine.worker import jobs
from engine.worker.context import Context
from engine.worker.perform import perform

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
on_tensorflow = pytest.mark.skipif(
    chosen_backend() != "tensorflow", reason="this is about TensorFlow"
)
on_pytorch = pytest.mark.skipif(chosen_backend() != "torch", reason="this is about PyTorch")
on_windows = pytest.mark.skipif(sys.platform != "win32", reason="this is about Windows")
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data sets are not here")


def convas(*arguments, status=0):
    """Runs a command in this process, and gives its JSON."""
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        assert main([*map(str, arguments), "--json"]) == status, errors.getvalue()
    return json.loads(output.getvalue())


def refusal(*arguments):
    return convas(*arguments, status=2)["error"]


def design(source, *layers, data=None, **training):
    document = Document(data=Data(source=str(source), **data or {}), training=Training(**training))
    return edits.append(document, *layers)


def do(job, heard=lambda event, controls: None):
    controls = Controls()
    return perform(job, Context(lambda event: heard(event, controls), controls))


def train(document, project, heard=lambda event, controls: None):
    file.save(document, project)
    return Runs.of(project).get(do(jobs.Train(project=project, document=document), heard).run)


def plain_onnx(path):
    """As a user's own script would open it."""
    session = onnxruntime.InferenceSession(str(path))
    return session, {
        k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()
    }


def duplicate_runs(runs):
    for run in runs.all():
        shutil.copytree(run.folder, staged := runs.staging_folder(), dirs_exist_ok=True)
        runs.adopt(staged)


def signature_of(shape, task="classification", classes=DIGITS):
    kind = {1: "table", 2: "series", 3: "images"}[len(shape)]
    taken = Input(kind=kind, shape=shape, pixels=len(shape) == 3)
    return Signature(inputs={"input": taken}, task_name=task, classes=classes)


def saved(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def trained_on(folder, *arguments, **columns):
    """The suggested network for that table, which is saved as `data.csv`."""
    project, data = folder / "p.convas", saved(folder / "data.csv", **columns)
    convas("new", project, "--data", data, *arguments)
    convas("train", project)
    return project


def refusing(monkeypatch, is_held):
    """Injects Windows's sharing violation, where `is_held(operation, path)` says so."""

    def guarded(name):
        real = getattr(os, name)

        def call(*paths, **keywords):
            if not keywords.get("dir_fd") and is_held(name, Path(paths[-1])):
                raise PermissionError(
                    13, "The file is being used by another process", str(paths[-1])
                )
            return real(*paths, **keywords)

        return call

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(name))
