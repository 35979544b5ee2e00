"""The pretrained networks against timm's own, and beside stock Keras. Downloads their weights."""

import os
import subprocess
import sys

import numpy as np
import safetensors.numpy

from benchmarks.common import DATA, ROOT, SCRATCH, convas, new, python, report, run_chosen
from engine.base.downloads import fetch
from engine.base.progress import silent
from engine.layers.pretrained import BACKBONES

# PyTorch gets a process of its own, and may live in another environment.
TIMM_PYTHON = os.environ.get("CONVAS_TIMM_PYTHON", sys.executable)
TIMM = """
import sys, numpy, safetensors.torch, timm, torch
name, weights, images, output = sys.argv[1:]
model = timm.create_model(name).eval()
model.load_state_dict(safetensors.torch.load_file(weights))
model.reset_classifier(0)
x = (numpy.load(images) - model.default_cfg["mean"]) / model.default_cfg["std"]
numpy.save(output, model(torch.tensor(x).float().permute(0, 3, 1, 2)).detach().numpy())
"""


def features() -> None:
    from PIL import Image

    from engine.training import backbones

    photos = sorted((DATA / "images" / "cats-dogs" / "training_set").glob("*/*"))[::500]
    images = np.stack(
        [np.asarray(Image.open(each).resize((160, 131)), np.float32) / 255 for each in photos]
    )
    np.save(SCRATCH / "images.npy", images)
    for name, backbone in BACKBONES.items():
        weights = fetch(backbone.download, name, silent)
        subprocess.run(
            [TIMM_PYTHON, "-c", TIMM, name, weights, SCRATCH / "images.npy", SCRATCH / "timm.npy"],
            check=True,
        )
        model, theirs = (
            getattr(backbones, name)(images.shape[1:], False),
            np.load(SCRATCH / "timm.npy"),
        )
        backbones.load_timm_weights(model, safetensors.numpy.load_file(weights))
        gap = np.abs(np.asarray(model(images)) - theirs).max()
        report(
            f"{name}, largest difference from timm's features",
            f"{gap:.1g}, of values up to {theirs.max():.1f}",
            "0.001",
        )


def speed() -> None:
    """Stock Keras runs two epochs, and the second stands for nine."""
    project = new("frozen", "--data", DATA / "images" / "cats-dogs", training__epochs=10)
    ours = convas("train", project)
    convas("export", project, script := SCRATCH / "frozen.py")
    script.write_text(
        script.read_text(encoding="utf-8").replace("epochs=10", "epochs=2"), encoding="utf-8"
    )
    stock = python(ROOT / "benchmarks" / "timed_fit.py", script, KERAS_HOME=str(SCRATCH))
    whole = stock.seconds + 8 * stock.facts[1]
    report(
        "Ten epochs on a frozen EfficientNet-B0, whole processes",
        f"{whole / ours.seconds:.1f}x ({ours.seconds:.0f} s against {whole:.0f} s)",
        "10x",
    )
    report("Again, with the features in the cache", f"{convas('train', project).seconds:.0f} s")


if __name__ == "__main__":
    run_chosen({"features": features, "speed": speed})
