"""The description and the weights inside a `.keras` or `.h5` file, from Keras 2 or 3."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import h5py
from engine.importing.nesting import Description, is_model, layers_of, leaves

LARGEST = 2_500_000_000
StoredWeights = dict[str, list[np.ndarray]]
"""By the layer's name, with those of the nested models around it in front."""


class KerasFile(NamedTuple):
    model: Description
    weights: StoredWeights
    loss: Any
    """As it was given to `compile`, if it was."""
    is_keras_3: bool


def read_keras_file(path: Path) -> KerasFile:
    if not path.is_file():
        raise InputError(f"There is no model at {path}.")
    try:
        return _read_archive(path) if zipfile.is_zipfile(path) else _read_h5(path)
    except InputError:
        raise
    except Exception as error:  # h5py, zipfile and json raise many kinds for a damaged file
        raise InputError(f"{path.name} is damaged, or no .keras or .h5 model ({error}).") from error


def _read_archive(path: Path) -> KerasFile:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise InputError(f"{path.name} unpacks to more than the limit of 2.5 GB.")
        model = json.loads(archive.read("config.json"))
        about = archive.read("metadata.json") if "metadata.json" in archive.namelist() else "{}"
        with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
            arrays = _arrays(file)
    loss = (model.get("compile_config") or {}).get("loss")
    is_keras_3 = json.loads(about).get("keras_version", "3") >= "3"
    return KerasFile(model, dict(_by_folder(model, arrays)), loss, is_keras_3)


def _by_folder(
    model: Description, arrays: dict[str, np.ndarray], prefix: str = ""
) -> Iterator[tuple[str, list[np.ndarray]]]:
    """An archive files weights under the class's name in snake case and a count."""
    folders: dict[str, dict[str, np.ndarray]] = {}
    for path, array in arrays.items():
        if path.count("/") > 1 and "seed_generator" not in path:
            _, folder, rest = path.split("/", 2)
            folders.setdefault(folder, {})[rest] = array
    seen = Counter[str]()
    for layer in layers_of(model):
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", layer["class_name"]).lower()
        own = folders.get(f"{kind}_{seen[kind]}" if seen[kind] else kind, {})
        seen[kind] += 1
        name = prefix + layer["config"]["name"]
        if is_model(layer):
            yield from _by_folder(layer, own, f"{name}/")
        else:
            order = sorted(own, key=lambda path: ("backward_layer" in path, path))
            yield name, [own[path] for path in order]


def _read_h5(path: Path) -> KerasFile:
    with h5py.File(path) as file:
        if "model_config" not in file.attrs:
            raise InputError(
                f"{path.name} holds only weights. Save the whole model, with model.save."
            )
        model, arrays = json.loads(file.attrs["model_config"]), _arrays(file)
        is_keras_3 = np.asarray(file.attrs.get("keras_version", "")).astype(str).item() >= "3"
        weights = StoredWeights()
        for layer in layers_of(model):
            name = layer["config"]["name"]
            group = f"model_weights/{name}"
            if any(each.startswith(f"{group}/") for each in arrays):
                own = [arrays[f"{group}/{each}"] for each in _weight_names(file[group])]
                weights |= _by_order(layer, own, is_keras_3) if is_model(layer) else {name: own}
        loss = json.loads(file.attrs.get("training_config", "{}")).get("loss")
        return KerasFile(model, weights, loss, is_keras_3)


def _weight_names(group: h5py.Group) -> list[str]:
    """A list too long for one attribute is spread over weight_names0, weight_names1 and so on."""
    parts = [name for name in group.attrs if name.startswith("weight_names")]
    parts.sort(key=lambda name: (len(name), name))
    return [name for part in parts for name in np.asarray(group.attrs[part]).astype(str)]


def _by_order(model: Description, arrays: list[np.ndarray], is_keras_3: bool) -> StoredWeights:
    """An .h5 file has one list for a nested model: all that trains, and then all that does not.

    The names in that list need not be those of the layers, so only the order tells.
    """
    # In Keras 2 a layer that was unfrozen comes first even if its model is still frozen.
    all_frozen = is_keras_3 and not model["config"].get("trainable", True)
    trainable, fixed = dict[str, int](), dict[str, int]()
    for name, layer in leaves(model, f"{model['config']['name']}/"):
        learned, statistics = _array_counts(layer)
        trainable[name] = learned * (layer["config"].get("trainable", True) and not all_frozen)
        fixed[name] = learned + statistics - trainable[name]
    waiting = iter(arrays)
    first = {name: [*islice(waiting, number)] for name, number in trainable.items()}
    return {name: [*first[name], *islice(waiting, number)] for name, number in fixed.items()}


def _array_counts(layer: Description) -> tuple[int, int]:
    """How many arrays a layer learns by gradients, and how many hold statistics."""
    kind, config = layer["class_name"], layer["config"]
    if "layer" in config:
        return _array_counts(config["layer"])[0] * (2 if kind == "Bidirectional" else 1), 0
    if kind == "Normalization":
        return 0, 3 if config.get("mean") is None else 0
    if "center" in config:
        return config["center"] + config["scale"], 2 if kind == "BatchNormalization" else 0
    if "use_bias" in config:
        has_two_kernels = "recurrent_initializer" in config or "pointwise_initializer" in config
        return 1 + has_two_kernels + config["use_bias"], 0
    return int(kind == "PReLU"), 0


def _arrays(file: h5py.File) -> dict[str, np.ndarray]:
    """Never through a link or outside storage, which could read any file on this computer."""
    found: dict[str, h5py.Dataset] = {}

    def note(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual:
            found[name.replace("\\", "/")] = item

    file.visititems(note)
    wanted = {name: item for name, item in found.items() if "optimizer" not in name.split("/")[0]}
    if sum(item.nbytes for item in wanted.values()) > LARGEST:
        raise InputError("The weights are larger than the limit of 2.5 GB.")
    return {name: np.asarray(item, np.float32) for name, item in wanted.items()}
