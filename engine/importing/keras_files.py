"""The description and the weights inside a `.keras` or `.h5` file, from Keras 2 or 3."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import h5py

LARGEST = 2_500_000_000
StoredWeights = dict[str, list[np.ndarray]]
"""By the layer's name."""


def read_keras_file(path: Path) -> tuple[dict[str, Any], StoredWeights]:
    if not path.is_file():
        raise InputError(f"There is no model at {path}.")
    try:
        return _read_archive(path) if zipfile.is_zipfile(path) else _read_h5(path)
    except InputError:
        raise
    except Exception as error:  # h5py, zipfile and json raise many kinds for a damaged file
        raise InputError(f"{path.name} is damaged, or no .keras or .h5 model ({error}).") from error


def layers_of(model: dict[str, Any]) -> list[dict[str, Any]]:
    config = model["config"]
    if isinstance(config, dict) and "layers" not in config:
        raise InputError(
            f"The model is a class of its own, {model['class_name']}, which is code and not layers."
        )
    return list(config if isinstance(config, list) else config["layers"])


def _read_archive(path: Path) -> tuple[dict[str, Any], StoredWeights]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise InputError(f"{path.name} unpacks to more than the limit of 2.5 GB.")
        model = json.loads(archive.read("config.json"))
        with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
            arrays = _arrays(file)
    weights, seen = {}, Counter[str]()
    for layer in layers_of(model):
        # Weights are filed under the class's name in snake case and a count, not the layer's name.
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", layer["class_name"]).lower()
        folder = f"{kind}_{seen[kind]}" if seen[kind] else kind
        seen[kind] += 1
        own = [
            name
            for name in arrays
            if name.split("/")[1:2] == [folder] and not name.startswith("optimizer")
        ]
        own.sort(key=lambda name: ("backward_layer" in name, name))
        weights[layer["config"]["name"]] = [
            arrays[name] for name in own if "seed_generator" not in name
        ]
    return model, weights


def _read_h5(path: Path) -> tuple[dict[str, Any], StoredWeights]:
    with h5py.File(path) as file:
        if "model_config" not in file.attrs:
            raise InputError(
                f"{path.name} holds only weights. Save the whole model, with model.save."
            )
        arrays, weights = _arrays(file), {}
        for name in {each.split("/")[1] for each in arrays if each.startswith("model_weights/")}:
            order = np.asarray(file["model_weights"][name].attrs["weight_names"]).astype(str)
            weights[name] = [arrays[f"model_weights/{name}/{each}"] for each in order]
        return json.loads(file.attrs["model_config"]), weights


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
