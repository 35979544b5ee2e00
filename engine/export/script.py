"""A Python script or notebook that trains the same design in plain Keras.

Reading and preparing messy files is Convas's work, so the samples go beside it, as the network
takes them, in one `.npz`. The script lists the values that they were prepared with.
"""

import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from engine.base.storage import replacing, write_file
from engine.data.dataset import Dataset
from engine.export.answers import ending_of
from engine.export.code import Name, model_lines, samples_beside, source
from engine.export.script_training import training_code
from engine.layers.pretrained import BACKBONES, Pretrained
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import FEATURES
from engine.project.graph import Graph
from resources import RESOURCES

Cells = list[tuple[str, str]]
"""A title and its code."""


def write_script(graph: Graph, dataset: Dataset, path: Path) -> Path:
    """Gives the place of the samples."""
    dataset = dataset.for_network(graph)
    samples, is_notebook = samples_beside(path), path.suffix.lower() == ".ipynb"
    cells = [
        ("Load the samples", _loading(graph, samples.name, is_notebook)),
        *_network(graph),
        ("Prepare the samples", _preparing(graph, dataset)),
        ("Train and evaluate", training_code(graph, dataset)),
    ]
    with replacing(samples) as scratch:
        np.savez_compressed(scratch, **_samples(graph, dataset))
    script = "\n\n".join(f"# %% {title}\n{code}\n" for title, code in cells)
    write_file(path, _notebook(cells) if is_notebook else script)
    return samples


def _notebook(cells: Cells) -> str:
    listed: list[dict[str, object]] = []
    for title, code in cells:
        listed.append({"cell_type": "markdown", "source": f"## {title}"})
        listed.append({"cell_type": "code", "source": code, "outputs": [], "execution_count": None})
    listed = [cell | {"id": f"cell-{i}", "metadata": {}} for i, cell in enumerate(listed)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    version = {"nbformat": 4, "nbformat_minor": 5}
    return json.dumps({"cells": listed, "metadata": {"kernelspec": kernel}, **version}, indent=1)


def _piece(name: str, /, **values: object) -> str:
    text = (RESOURCES / "script" / f"{name}.txt").read_text(encoding="utf-8")
    return Template(text).substitute({key: source(value) for key, value in values.items()}).strip()


def _loading(graph: Graph, samples: str, is_notebook: bool) -> str:
    """A notebook runs in its own folder, and a script in any."""
    place = samples if is_notebook else Name(f"Path(__file__).with_name({samples!r})")
    code = _piece("loading", place=place, seed=graph.document.training.seed)
    return code if is_notebook else f"from pathlib import Path\n\n{code}"


def _network(graph: Graph) -> Cells:
    code = "\n".join(line.text for line in model_lines(graph))
    needed = {call.file for step in graph.path for call in step.calls()} - {""}
    cells = [
        (name.capitalize(), (files("engine") / "training" / f"{name}.py").read_text("utf-8"))
        for name in sorted(needed)
    ]
    for step in graph.path:
        if isinstance(layer := step.layer, Pretrained):
            download = BACKBONES[layer.model].download
            code += "\n\n" + _piece(
                "pretrained",
                node=step.id,
                local=str(Path(layer.folder, download.name)) if layer.folder else None,
                name=f"{layer.model}.safetensors",
                url=download.url,
                checksum=download.sha256,
            )
    return [*cells, ("Build the network", code)]


def _preparing(graph: Graph, dataset: Dataset) -> str:
    preparation, white = dataset.preparation, None
    if dataset.interface.main.pixels:
        white = 1 if dataset.data.scale else 255
        inputs = _piece("pixels", divisor=255 // white)
    elif names := preparation.embedded:
        inputs = _piece(
            "columns", numbers=names.numbers, flags=names.flags, categories=(*names.categories,)
        )
    else:
        listed = "".join(f"    {each!r},\n" for each in preparation.features)
        inputs = _piece("features", features=Name(f"[\n{listed}]"))
    targets = dataset.task.script(ending_of(graph, dataset), white, dataset.data.noise)
    return f"{inputs}\n\n{targets}"


def _samples(graph: Graph, dataset: Dataset) -> dict[str, Any]:
    arrays = dataset.sets._asdict()
    if dataset.samples.targets is not None:
        arrays["targets"] = dataset.samples.targets
    if dataset.interface.main.pixels:
        return arrays | {"pixels": dataset.packed}
    if graph.embeds:
        return arrays | {"features": dataset.packed}
    prepare = session(dataset.preparation.model)
    feeds = dataset.samples.inputs.raw(np.arange(len(dataset.samples)))
    return arrays | {"features": np.concatenate([run(prepare, each)[FEATURES] for each in feeds])}
