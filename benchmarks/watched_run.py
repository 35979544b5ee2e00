"""Trains a project while its live model is watched, and prints the share of time in the extras."""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from engine.project import file
from engine.runs.events import Controls
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.training import callbacks, runner
from engine.training.live import LiveModel

spent: dict[str, float] = defaultdict(float)


def count(owner: object, name: str) -> None:
    plain = getattr(owner, name)

    def counted(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = plain(*arguments)
        spent[name] += time.perf_counter() - began
        return result

    setattr(owner, name, counted)


count(callbacks, "examine")
count(LiveModel, "write")
project, controls = Path(sys.argv[1]), Controls()
controls.watched, document = True, file.load(project)
dataset = load(document.data)
run = runner.begin(Runs.of(project), document, dataset)
runner.train(run, dataset, {}, "auto", lambda event: None, controls, examines=False)
print(json.dumps({name: seconds / run.record().seconds for name, seconds in spent.items()}))
