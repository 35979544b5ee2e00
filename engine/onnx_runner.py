"""Running ONNX models. This does without the onnx package, which is slow to import."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # nothing leaves the computer unasked
import onnxruntime

if TYPE_CHECKING:
    import onnx

onnxruntime.disable_telemetry_events()
Feed = dict[str, np.ndarray]


def session(model: "onnx.ModelProto | bytes", threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Idle threads that spin would take cores from training and from the window.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    content = model if isinstance(model, bytes) else model.SerializeToString()
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def run(runner: onnxruntime.InferenceSession, feed: Feed) -> Feed:
    names = [output.name for output in runner.get_outputs()]
    wanted = {each.name: feed[each.name] for each in runner.get_inputs()}
    return dict(zip(names, runner.run(names, wanted), strict=True))


def concatenate(feeds: Sequence[Feed]) -> Feed:
    return {name: np.concatenate([feed[name] for feed in feeds]) for name in feeds[0]}
