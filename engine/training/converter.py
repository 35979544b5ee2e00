"""ONNX from a network on either backend. Only TensorFlow can make it, and beside PyTorch, with
which it does not get along, it has a process of its own."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from typing import TypeVar

import keras
import onnx

from engine.project.checks import checked
from engine.project.document import Document
from engine.runs.records import Weights
from engine.system.devices import CPU
from engine.system.installation import versions
from engine.system.processes import end_with_parent
from engine.training.backends import backend
from engine.training.network import Network

T = TypeVar("T")


def can_convert() -> bool:
    return _is_tensorflow() or {"tensorflow", "tf2onnx"} <= versions().keys()


def get_ready() -> None:
    """Loading TensorFlow takes seconds, which can pass while the network trains."""
    if can_convert() and not _is_tensorflow():
        _elsewhere(can_convert)


def converted(network: Network) -> onnx.ModelProto:
    if _is_tensorflow():
        from engine.training.conversion import to_onnx

        return to_onnx(network)
    return _elsewhere(partial(_rebuilt, network.graph.document, network.weights())).result()


def hollow(document: Document) -> Future[onnx.ModelProto]:
    """It takes all its weights as inputs. Training on PyTorch goes on meanwhile."""
    if not _is_tensorflow():
        return _elsewhere(partial(_hollow, document))
    done: Future[onnx.ModelProto] = Future()
    done.set_result(_hollow(document))
    return done


def _rebuilt(document: Document, weights: Weights) -> onnx.ModelProto:
    keras.backend.clear_session(free_memory=False)
    network = Network(checked(document, to_train=False))
    network.set_weights(weights)
    return converted(network)


def _hollow(document: Document) -> onnx.ModelProto:
    from engine.training.conversion import without

    with backend().placement(CPU):
        twin = Network(checked(document, to_train=False))
        return without(twin, list(twin.variables().values()))


def _is_tensorflow() -> bool:
    return bool(keras.backend.backend() == "tensorflow")


def _elsewhere(work: Callable[[], T]) -> Future[T]:
    try:
        return _process().submit(work)
    except BrokenProcessPool:  # it was killed, perhaps for lack of memory
        _process.cache_clear()
        return _process().submit(work)


@cache
def _process() -> ProcessPoolExecutor:
    begin = partial(end_with_parent, CONVAS_BACKEND="tensorflow", CUDA_VISIBLE_DEVICES="-1")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), begin)
