"""A model's description as one list of layers, with the models nested in it opened up."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.base.errors import InputError

Description = dict[str, Any]
"""A layer or a model, as Keras writes it in JSON."""
ENTRY = ""
"""Stands for the model's input among the names of layers."""


class Wired(NamedTuple):
    name: str
    """With those of the nested models around it in front, since each has its own names."""
    description: Description
    inputs: list[str]


def is_model(layer: Description) -> bool:
    return layer["class_name"] in ("Sequential", "Functional", "Model")


def layers_of(model: Description) -> list[Description]:
    config = model["config"]
    if isinstance(config, dict) and "layers" not in config:
        raise InputError(
            f"The model is a class of its own, {model['class_name']}, which is code and not layers."
        )
    return list(config if isinstance(config, list) else config["layers"])


def leaves(model: Description, prefix: str = "") -> Iterator[tuple[str, Description]]:
    """Every layer that is no model, by its full name."""
    for layer in layers_of(model):
        name = prefix + layer["config"]["name"]
        yield from leaves(layer, f"{name}/") if is_model(layer) else [(name, layer)]


def input_shape(model: Description, size: tuple[int, ...] = ()) -> tuple[int, ...]:
    """Of one sample. `size` takes the place of its first axes."""
    first = next(leaves(model))[1]["config"]
    _, *shape = (
        first.get("batch_shape")
        or first.get("batch_input_shape")
        or model["config"]["build_input_shape"]
    )
    shape[: len(size)] = size
    if None in shape or not 1 <= len(shape) <= 3:
        raise InputError(
            f"The model's input must have a fixed size of up to three axes, not {shape}."
        )
    return tuple(shape)


def flattened(model: Description, entry: str = ENTRY, prefix: str = "") -> tuple[list[Wired], str]:
    """The layers, each after its inputs, and the name of the one that gives the output."""
    layers, config = layers_of(model), model["config"]
    entries = [each["config"]["name"] for each in layers if each["class_name"] == "InputLayer"]
    ends = list(_names(config.get("output_layers", []))) if isinstance(config, dict) else []
    if len(entries) > 1 or len(ends) > 1:
        which = f"nested model {prefix[:-1]}" if prefix else "model"
        raise InputError(f"The {which} has several inputs or outputs. Convas takes one of each.")
    wired, sources, previous = list[Wired](), dict.fromkeys(entries, entry), entry
    for layer in (each for each in layers if each["class_name"] != "InputLayer"):
        name, calls = layer["config"]["name"], layer.get("inbound_nodes", [])
        if len(calls) > 1:
            raise InputError(f"The layer {name} is used twice, and Convas cannot share a layer.")
        # Keras 2 lists a constant among the inputs, as for the 1 of `1 - x`.
        inputs = [sources[each] for each in _names(calls) if each != "_CONSTANT_VALUE"]
        inputs = inputs or [previous]
        if is_model(layer):
            inner, previous = flattened(layer, inputs[0], f"{prefix}{name}/")
            wired += inner
        else:
            wired.append(Wired(previous := prefix + name, layer, inputs))
        sources[name] = previous
    return wired, sources[ends[0]] if ends else previous


def _names(reference: Any) -> Iterator[str]:
    """The layers named in a list of inputs or outputs, as either Keras writes it."""
    if isinstance(reference, dict):
        yield from _names(reference.get("keras_history") or list(reference.values()))
    elif isinstance(reference, list):
        if len(reference) >= 3 and isinstance(reference[0], str) and isinstance(reference[1], int):
            yield reference[0]
        else:
            for each in reference:
                yield from _names(each)
