"""Where trials run: in this process, on each of several GPUs, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import queue
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from multiprocessing.managers import SyncManager
from typing import Any

from engine.base.errors import InputError
from engine.base.lazy import distributed
from engine.data.samples import Samples
from engine.system.installation import nvidia_gpus, source_digest
from engine.system.processes import end_with_parent

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    executor: Executor
    workers: int
    make_queue: Callable[[], Any]
    make_event: Callable[[], Any]
    share: Callable[[Samples], Any]
    """Gives what to pass to a trial in place of the samples."""


@contextmanager
def open_pool(cluster: str | None, device: str) -> Iterator[Pool]:
    gpus = (
        len(nvidia_gpus())
        if device in ("auto", "gpu") and "CUDA_VISIBLE_DEVICES" not in os.environ
        else 0
    )
    with _cluster(cluster) if cluster else processes(gpus) if gpus > 1 else _this_process() as pool:
        yield pool


@contextmanager
def _this_process() -> Iterator[Pool]:
    with ThreadPoolExecutor(1) as executor:
        yield Pool(executor, 1, queue.Queue, threading.Event, lambda samples: samples)


@contextmanager
def processes(gpus: int) -> Iterator[Pool]:
    """One for each GPU, which sees only its own."""
    context = multiprocessing.get_context("spawn")
    manager = SyncManager(ctx=context)
    manager.start(end_with_parent)
    with manager:
        free = manager.Queue()
        for number in range(gpus):
            free.put(number)
        with ProcessPoolExecutor(gpus, context, _take_a_gpu, (free,)) as executor:
            yield Pool(executor, gpus, manager.Queue, manager.Event, _portable)


def _take_a_gpu(free: Any) -> None:
    end_with_parent(CUDA_VISIBLE_DEVICES=str(free.get()))


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    if not find_spec("distributed"):
        raise InputError('A cluster needs Dask. Install Convas with: pip install ".[cluster]"')

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        theirs = client.run(source_digest, on_error="return")
        if not theirs:
            raise InputError(
                f"The cluster at {address} has no workers. Start some with `dask worker`."
            )
        for worker, version in theirs.items():
            if version != source_digest():
                found = "cannot load Convas" if isinstance(version, Exception) else f"has {version}"
                raise InputError(
                    f"The worker {worker} {found}, and this computer has {source_digest()}. Install the same."
                )

        def share(samples: Samples) -> Any:
            """As a task, which the scheduler can redo. Scattered data dies with its worker."""
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return client.submit(pickle.loads, pickle.dumps(_portable(samples)), pure=False)

        yield Pool(
            client.get_executor(pure=False),
            len(theirs),
            distributed.Queue,
            distributed.Event,
            share,
        )


def _portable(samples: Samples) -> Samples:
    """Another machine gets the prepared pixels in place of files, and no column that is left out."""
    return replace(
        samples, inputs=samples.inputs.in_memory(), known_by=None, preview=[], columns=[]
    )
