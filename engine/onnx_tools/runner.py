"""Running ONNX models. This does without the onnx package, which is slow to import."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import onnx

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # nothing leaves the computer unasked
import onnxruntime

onnxruntime.disable_telemetry_events()
Feed = dict[str, np.ndarray]
Session: TypeAlias = onnxruntime.InferenceSession


def session(model: onnx.ModelProto | bytes, threads: int = 0) -> Session:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Idle threads that spin would take cores from training and from the window.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    content = model if isinstance(model, bytes) else model.SerializeToString()
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def checked_session(content: bytes, name: str, threads: int = 0) -> Session:
    """For a model from a file, which may hold anything."""
    try:
        return session(content, threads)
    except Exception as error:  # onnxruntime's errors share no base class
        raise InputError(f"{name} is damaged, or no ONNX model that can be run.") from error


def run(runner: Session, feed: Feed) -> Feed:
    names = [output.name for output in runner.get_outputs()]
    wanted = {each.name: feed[each.name] for each in runner.get_inputs()}
    return dict(zip(names, runner.run(names, wanted), strict=True))


def in_batches(feed: Feed, size: int) -> Iterator[Feed]:
    for start in range(0, len(next(iter(feed.values()))), size):
        yield {name: values[start : start + size] for name, values in feed.items()}


def concatenate(feeds: Sequence[Feed]) -> Feed:
    return {name: np.concatenate([feed[name] for feed in feeds]) for name in feeds[0]}
