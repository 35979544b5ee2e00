"""A Python script or notebook that trains the same design in plain Keras.

Reading messy files is Convas's work, so the samples go beside it, decoded and split, in one `.npz`.
"""

import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.data.decoding.cells import spelling, typed_number
from engine.export.code import IMPORTS, model_lines, source
from engine.layers.calls import Call
from engine.layers.pretrained import BACKBONES, Pretrained
from engine.onnx_runner import concatenate
from engine.project.data import PARTS
from engine.project.graph import Graph
from engine.project.keras_calls import loss_call, optimizer_call
from engine.storage import replacing, write_file
from resources import RESOURCES


def write_script(graph: Graph, dataset: Dataset, path: Path) -> Path:
    """Gives the place of the samples."""
    samples = path.with_suffix(".samples.npz")
    cells = _cells(graph, dataset, samples.name, is_notebook=path.suffix.lower() == ".ipynb")
    with replacing(samples) as scratch:
        np.savez_compressed(scratch, **_samples(dataset))
    if path.suffix.lower() == ".py":
        write_file(path, "\n\n".join(f"# %% {title}\n{code}\n" for title, code in cells))
        return samples
    listed: list[dict[str, object]] = []
    for title, code in cells:
        common = {"metadata": {}, "id": f"cell-{len(listed)}"}
        listed.append({"cell_type": "markdown", "source": f"## {title}", **common})
        listed.append(
            {"cell_type": "code", "source": code, "outputs": [], "execution_count": None}
            | common
            | {"id": f"cell-{len(listed)}"}
        )
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": listed,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    write_file(path, json.dumps(notebook, indent=1))
    return samples


def _piece(name: str, /, **values: object) -> str:
    text = (RESOURCES / "script" / f"{name}.txt").read_text(encoding="utf-8")
    return Template(text).substitute({key: source(value) for key, value in values.items()}).strip()


def _cells(
    graph: Graph, dataset: Dataset, samples: str, is_notebook: bool
) -> list[tuple[str, str]]:
    interface, training, scale = dataset.interface, graph.document.training, dataset.data.scale
    place = repr(samples) if is_notebook else f"Path(__file__).with_name({samples!r})"
    start = (
        f"{'' if is_notebook else 'from pathlib import Path'}\n\n{IMPORTS}\nimport numpy as np\n\n"
    )
    start += f"keras.utils.set_random_seed({training.seed})\ndata = dict(np.load({place}))\n"
    start += 'training, validation, test = data["training"], data["validation"], data["test"]'
    columns = [(each.name, each.type) for each in interface.inputs]
    prepare = _piece(interface.kind, scale=scale, columns=columns, divisor=255 if scale else 1)
    targets = _piece(
        interface.task.replace("forecast", "regression") + ("_binary" if interface.task == "classification" and graph.shapes[graph.output] == (1,) else ""),
        classes=list(interface.labels), scale=scale, noise=dataset.data.noise * (1 if scale or interface.kind != "images" else 255),
        white=(1 if scale else 255) if interface.kind == "images" else None,
    )  # fmt: skip
    model = "\n".join(line.text for line in model_lines(graph))
    cells = [("Load the samples", start.strip())]
    pretrained = [(s.id, s.layer) for s in graph.path if isinstance(s.layer, Pretrained)]
    if pretrained:
        cells.append(
            (
                "Pretrained networks",
                (files("engine") / "training" / "backbones.py").read_text(encoding="utf-8"),
            )
        )
    for node_id, layer in pretrained:
        download = BACKBONES[layer.model].download
        local = str(Path(layer.folder, download.name)) if layer.folder else None
        model += "\n\n" + _piece(
            "pretrained",
            node=node_id,
            local=local,
            name=f"{layer.model}.safetensors",
            url=download.url,
            checksum=download.checksum,
        )
    return [
        *cells,
        ("Build the network", model),
        ("Prepare the samples", f"{prepare}\n\n{targets}"),
        ("Train and evaluate", _fit(graph, dataset)),
    ]


def _fit(graph: Graph, dataset: Dataset) -> str:
    training, lines = graph.document.training, []
    steps = training.epochs * -(-len(dataset.parts.training) // training.batch_size)
    rate, optimizer = training.learning_rate, optimizer_call(training)
    schedules = {
        "step": Call("optimizers.schedules.PiecewiseConstantDecay", ([steps // 2, steps * 3 // 4], [rate, rate / 10, rate / 100])),
        "cosine": Call("optimizers.schedules.CosineDecay", (rate, steps)),
        "one_cycle": Call("optimizers.schedules.CosineDecay", (rate / 25, steps - steps // 4), {"warmup_target": rate, "warmup_steps": steps // 4}),
    }  # fmt: skip
    if training.schedule in schedules:
        lines.append(f"schedule = {source(schedules[training.schedule])}")
    chosen = source(optimizer).replace(
        f"learning_rate={rate!r}", "learning_rate=schedule" if lines else f"learning_rate={rate!r}"
    )
    metric = "accuracy" if dataset.interface.task == "classification" else "mae"
    if metric == "accuracy" and graph.shapes[graph.output] == (1,) and graph.gives_logits:
        metric = Call("metrics.BinaryAccuracy", ("accuracy",), {"threshold": 0.0})  # type: ignore[assignment]
    trained = "model"
    if (
        training.augmentation.active
        and dataset.interface.task == "classification"
        and dataset.interface.kind == "images"
    ):
        changes = "".join(f"    {source(call)},\n" for call in _augmentation(graph))
        lines.append(
            f"augmented = keras.Sequential([\n    keras.Input(x.shape[1:]),\n{changes}    model,\n])"
        )
        trained = "augmented"
    lines.append(
        f"{trained}.compile(\n    optimizer={chosen},\n    loss={source(loss_call(graph))},\n    metrics=[{source(metric)}],\n)"
    )
    watched = "val_loss" if len(dataset.parts.validation) else "loss"
    callbacks = [
        Call(
            "callbacks.EarlyStopping",
            (watched,),
            {"patience": training.patience, "restore_best_weights": True},
        )
    ] * bool(training.patience)
    callbacks += [
        Call("callbacks.ReduceLROnPlateau", (watched,), {"factor": 0.5, "patience": 3})
    ] * (training.schedule == "plateau")
    arguments = [
        "x[training]",
        "y[training]",
        f"batch_size={training.batch_size}",
        f"epochs={training.epochs}",
    ]
    arguments += ["validation_data=(x[validation], y[validation])"] * (watched == "val_loss")
    arguments += [f"callbacks=[{', '.join(map(source, callbacks))}]"] * bool(callbacks)
    if (weights := dataset.class_weights(training.class_weights)) is not None:
        arguments.append(f"class_weight={dict(enumerate(weights.astype(float).round(4).tolist()))}")
    lines.append(
        f"{trained}.fit(\n" + "".join(f"    {each},\n" for each in [*arguments, "verbose=2"]) + ")"
    )
    part = next(name for name in PARTS[::-1] if len(getattr(dataset.parts, name)))
    lines.append(f"scores = {trained}.evaluate(x[{part}], y[{part}], verbose=0, return_dict=True)")
    return "\n".join([*lines, f'print("On the {part} part:", scores)'])


def _augmentation(graph: Graph) -> list[Call]:
    a, edges = graph.document.training.augmentation, {"fill_mode": "nearest"}
    pixels = {"value_range": (0, 1 if graph.document.data.scale else 255)}
    calls = [
        (a.flip, Call("layers.RandomFlip", ("horizontal",))),
        (a.rotate, Call("layers.RandomRotation", (round(a.rotate / 360, 4),), edges)),
        (a.shift, Call("layers.RandomTranslation", (a.shift, a.shift), edges)),
        (a.zoom, Call("layers.RandomZoom", (a.zoom,), edges)),
        (a.shear, Call("layers.RandomShear", (a.shear,), edges)),
        (a.brightness, Call("layers.RandomBrightness", (a.brightness,), pixels)),
        (a.contrast, Call("layers.RandomContrast", (a.contrast,), pixels)),
    ]
    return [call for wanted, call in calls if wanted]


def _samples(dataset: Dataset) -> dict[str, Any]:
    everything = np.arange(len(dataset.samples))
    arrays = dataset.parts._asdict()
    if dataset.samples.targets is not None:
        arrays["targets"] = dataset.samples.targets
    if dataset.interface.kind == "images":
        return arrays | {"images": dataset.packed}
    raw = concatenate(list(dataset.samples.inputs.raw(everything)))
    if dataset.interface.kind == "series":
        return arrays | raw
    for index, each in enumerate(dataset.interface.inputs):
        values, choice = raw[each.input], dataset.data.columns.get(each.name)
        marks = choice.missing if choice else ()
        if each.type == "category":
            values = np.array(["" if text in marks else spelling(text) for text in values])
        else:
            values = np.where(
                np.isin(values, np.array([*map(typed_number, marks)], values.dtype)), np.nan, values
            )
        arrays[f"column_{index}"] = values
    return arrays
