"""`convas train` on the GPU, beside stock Keras `fit` on the same backend and a plain PyTorch loop.

Without a GPU all three run on the CPU, on fewer samples. The first line says which it was.
"""

from functools import partial
from statistics import median

from benchmarks.common import convas, new, python, report, run_chosen
from benchmarks.speed import TIMED_FIT, digits, epoch_seconds, trained_and_exported
from engine.system.backend_choice import chosen_backend
from engine.system.installation import versions


def compare(name: str, samples: int) -> None:
    settings = {"training__epochs": 4, "data__split__test": 0}
    project = new(name, "--template", name, "--data", digits(samples), **settings)
    ours, script = trained_and_exported(project)
    peers = {"stock fit": (python(TIMED_FIT, script, KERAS_BACKEND=chosen_backend()), "5x")}
    if "torch" in versions():
        peers["plain PyTorch"] = python("-m", "benchmarks.plain_torch", project), "2x"
    seconds = median(epoch_seconds(ours)[1:])
    for peer, (finished, target) in peers.items():
        theirs = median(finished.facts[1:])
        measured = f"{theirs / seconds:.1f}x ({seconds:.2f} s an epoch against {theirs:.2f})"
        report(f"{name} on {ours.facts['device']}, against {peer}", measured, target)


if __name__ == "__main__":
    doctor = convas("doctor").facts
    report("Backend and device", f"{doctor['backend']}, {doctor['devices'][-1]['name']}")
    samples = 60_000 if len(doctor["devices"]) > 1 else 2000
    names = ("classic-cnn", "deep-cnn", "dense-baseline", "residual")
    run_chosen({name: partial(compare, name, samples) for name in names})
