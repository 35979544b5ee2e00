"""Running Convas as its users do, in a scratch folder, and printing what was measured."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CONVAS_BENCHMARK_DATA", ROOT.parent / "shared" / "data"))
MNIST = DATA / "digits" / "mnist.npz"
FASHION = os.environ.get("CONVAS_FASHION_MNIST", "fashion-mnist")
CIFAR = os.environ.get("CONVAS_CIFAR10", "cifar10")
SCRATCH = Path(tempfile.mkdtemp(prefix="convas-benchmark-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
os.environ["CONVAS_HOME"] = str(SCRATCH / "home")


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    """The most that the process had resident."""

    @property
    def facts(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def python(*arguments: object, **environment: str) -> Finished:
    """In a clean process, without the settings that importing Convas's trainer leaves behind."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=output,
            stderr=errors,
            cwd=ROOT,
            env=clean | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{arguments} failed:\n{errors.read()[-2000:]}")
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024)


def convas(*arguments: object, **environment: str) -> Finished:
    return python("-m", "gui", *arguments, "--json", **environment)


def new(name: str, *arguments: object, **settings: object) -> Path:
    """`training__epochs=3` stands for `--set training.epochs=3`."""
    path = SCRATCH / f"{name}.convas"
    changes = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
    convas("new", path, "--force", *arguments, *changes)
    return path


def report(what: str, measured: str, target: str = "") -> None:
    print(f"{what:58} {measured}" + (f"  (target: {target})" if target else ""), flush=True)


def run_chosen(cases: Mapping[str, Callable[[], None]]) -> None:
    """Those named on the command line, or all."""
    if unknown := set(sys.argv[1:]) - set(cases):
        sys.exit(f"There is no case {unknown.pop()}. Choose from {', '.join(cases)}.")
    for name in sys.argv[1:] or cases:
        cases[name]()
