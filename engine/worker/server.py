"""The worker process: jobs come on stdin and events leave on stdout, one JSON line each."""

import os
import queue
import signal
import threading
import traceback

from engine.base.errors import InputError, MissingDataError, UnlabelledError, explain
from engine.base.progress import Cancelled
from engine.base.repair import damaged_installation
from engine.runs.events import Controls, Event, Message
from engine.system.watchdog import GRACE_SECONDS
from engine.worker.context import Context
from engine.worker.jobs import Job, Steer
from engine.worker.perform import perform
from engine.worker.replies import Failed, Result


def main() -> None:
    # Ctrl+C in the window's terminal is the window's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel, orders = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)  # whatever a library prints must not break a message
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    waiting: queue.Queue[tuple[Job, Controls] | None] = queue.Queue()

    def emit(event: Event) -> None:
        try:
            channel.write(event.line())
            channel.flush()
        except OSError:
            pass  # the window is gone, which the reader is about to notice

    def read() -> None:
        controls = Controls()
        try:
            for message in map(Message.parse, orders):
                if isinstance(message, Steer):
                    _steer(controls, message)
                elif isinstance(message, Job):
                    waiting.put((message, controls := Controls()))
        except Exception:  # a window that ends while it writes leaves half a line
            traceback.print_exc()
        controls.stop()
        waiting.put(None)
        threading.Event().wait(GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=read, daemon=True).start()
    for job, controls in iter(waiting.get, None):
        try:
            result: Result = perform(job, Context(emit, controls))
        except Exception as error:
            result = failure(error)
        emit(result)
    os._exit(0)  # TensorFlow takes long to wind down, and has nothing to save


def failure(error: Exception) -> Failed:
    if isinstance(error, Cancelled):
        return Failed(message="Cancelled.", kind="cancelled")
    if isinstance(error, UnlabelledError):
        return Failed(message=str(error), kind="unlabelled")
    if isinstance(error, InputError):
        return Failed(
            message=str(error),
            kind="missing_data" if isinstance(error, MissingDataError) else "input",
        )
    traceback.print_exception(error)
    said = damaged_installation(error) if isinstance(error, ImportError) else explain(error)
    return Failed(message=said, kind="crash")


def _steer(controls: Controls, order: Steer) -> None:
    if order.stop:
        controls.stop()
    if order.pause is not None:
        controls.pause(order.pause)
    if order.watch is not None:
        controls.watched = order.watch
    if order.learning_rate:
        controls.set_rate(order.learning_rate)
