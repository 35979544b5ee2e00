"""Runs a script that Convas exported, which is plain Keras, and prints each epoch's seconds.

With `--tuned`, `compile` also gets what an expert would give it. Convas is not imported.
"""

import json
import runpy
import sys
import time
from functools import partialmethod
from typing import Any

import keras

seconds: list[float] = []
stock_fit = keras.Model.fit


def fit(model: keras.Model, *arguments: Any, **options: Any) -> Any:
    timer = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: seconds.append(time.perf_counter()),
        on_epoch_end=lambda *_: seconds.append(time.perf_counter() - seconds.pop()),
    )
    return stock_fit(
        model, *arguments, **options | {"callbacks": [*options.get("callbacks", []), timer]}
    )


keras.Model.fit = fit
if "--tuned" in sys.argv:
    keras.Model.compile = partialmethod(
        keras.Model.compile, steps_per_execution=32, jit_compile="--jit" in sys.argv
    )
runpy.run_path(sys.argv[1])
print(json.dumps(seconds))
