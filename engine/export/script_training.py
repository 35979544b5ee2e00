"""The part of an exported script that compiles, fits and evaluates."""

from dataclasses import replace

from engine.data.dataset import Dataset
from engine.export.code import Name, source
from engine.kinds import kind_of
from engine.layers.calls import Call
from engine.project.data import SETS
from engine.project.graph import Graph
from engine.project.keras_calls import loss_call, optimizer_call
from engine.project.schedules import SCHEDULES
from engine.project.training import AVERAGED_SHARE, PLATEAU_FACTOR, PLATEAU_PATIENCE, Training


def training_code(graph: Graph, dataset: Dataset) -> str:
    training, lines, model = graph.document.training, [], "model"
    optimizer = optimizer_call(training)
    steps = training.epochs * -(-len(dataset.sets.training) // training.batch_size)
    if schedule := SCHEDULES[training.schedule].call(training.learning_rate, steps):
        lines.append(f"schedule = {source(schedule)}")
        optimizer = replace(
            optimizer, keywords=optimizer.keywords | {"learning_rate": Name("schedule")}
        )
    if training.average_weights:
        lines.append("# A moving average of the weights is validated and kept.")
        # Keras averages over a fixed number of steps, where the trainer's grows.
        momentum = round(1 - 1 / (1 + AVERAGED_SHARE * steps / 4), 5)
        averaging = {"use_ema": True, "ema_momentum": momentum}
        optimizer = replace(optimizer, keywords=optimizer.keywords | averaging)
    if changes := kind_of(graph.document.signature).augmentation_layers(graph.document):
        model = "augmented"
        layers = ["keras.Input(x.shape[1:])", *map(source, changes), "model"]
        lines.append(f"{model} = keras.Sequential([{_one_a_line(layers)}])")
    fitted, compiled = model, [f"optimizer={source(optimizer)}", f"loss={source(loss_call(graph))}"]
    scored = [*compiled[bool(graph.members) :], f"metrics=[{source(_metric(graph))}]"]
    if graph.members:
        fitted = "members"
        lines += [
            "# Each member learns from its own loss, so training ends before their mean is taken.",
            "members = keras.Model(model.inputs[0], model.layers[-2].output)",
            *([f"members = keras.Sequential([*{model}.layers[:-1], members])"] if changes else []),
            f"each = np.repeat(y[:, None], {graph.members}, axis=1)",
            f"members.compile({_one_a_line(compiled)})",
        ]
    arguments = _fit_arguments(training, dataset, "each" if graph.members else "y")
    set_name = next(name for name in SETS[::-1] if len(getattr(dataset.sets, name)))
    lines += [
        f"{model}.compile({_one_a_line(scored)})",
        f"{fitted}.fit({_one_a_line(arguments)})",
        f"scores = {model}.evaluate(x[{set_name}], y[{set_name}], verbose=0, return_dict=True)",
        f'print("On the {set_name} set:", scores)',
    ]
    return "\n".join(lines)


def _one_a_line(items: list[str]) -> str:
    return "\n" + "".join(f"    {item},\n" for item in items)


def _metric(graph: Graph) -> Call | str:
    if not graph.document.signature.task.classifies:
        return "mae"
    if graph.gives_logits and graph.shapes[graph.output] == (1,):
        return Call("metrics.BinaryAccuracy", ("accuracy",), {"threshold": 0.0})
    return "accuracy"


def _fit_arguments(training: Training, dataset: Dataset, y: str) -> list[str]:
    arguments = [
        "x[training]",
        f"{y}[training]",
        f"batch_size={training.batch_size}",
        f"epochs={training.epochs}",
    ]
    watched, callbacks = "loss", []
    if len(dataset.sets.validation):
        watched = "val_loss"
        arguments.append(f"validation_data=(x[validation], {y}[validation])")
    if training.average_weights:
        callbacks.append(Call("callbacks.SwapEMAWeights", (), {"swap_on_epoch": True}))
    if training.patience:
        stopping = {"patience": training.patience, "restore_best_weights": True}
        callbacks.append(Call("callbacks.EarlyStopping", (watched,), stopping))
    if training.schedule == "plateau":
        cutting = {"factor": PLATEAU_FACTOR, "patience": PLATEAU_PATIENCE}
        callbacks.append(Call("callbacks.ReduceLROnPlateau", (watched,), cutting))
    if callbacks:
        arguments.append(f"callbacks=[{', '.join(map(source, callbacks))}]")
    if (weights := dataset.class_weights(training.class_weights)) is not None:
        listed = weights.astype(float).round(4).tolist()
        arguments.append(
            f"class_weight={dict(enumerate(listed))}"
            if y == "y"
            else f'sample_weight=np.take({listed}, data["targets"][training, None])'
        )
    return [*arguments, "verbose=2"]
