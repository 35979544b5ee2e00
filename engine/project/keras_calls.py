"""Training settings as Keras calls, for the trainer and for exported code alike."""

from engine.layers.calls import Call
from engine.project.graph import Graph
from engine.project.training import Training

_OPTIMIZERS = {
    "adam": "Adam",
    "adamw": "AdamW",
    "sgd": "SGD",
    "rmsprop": "RMSprop",
    "adagrad": "Adagrad",
}
_LOSSES = {
    "categorical_crossentropy": "CategoricalCrossentropy",
    "binary_crossentropy": "BinaryCrossentropy",
    "mse": "MeanSquaredError",
    "mae": "MeanAbsoluteError",
    "huber": "Huber",
}


def optimizer_call(training: Training) -> Call:
    names = ("learning_rate", "momentum", "weight_decay")
    keywords = {
        name: getattr(training, name) for name in names if name not in training.irrelevant()
    }
    return Call(f"optimizers.{_OPTIMIZERS[training.optimizer]}", (), keywords)


def loss_call(graph: Graph) -> Call:
    keywords: dict[str, object] = {"from_logits": True} if graph.gives_logits else {}
    if "crossentropy" in graph.loss and graph.document.training.label_smoothing:
        keywords["label_smoothing"] = graph.document.training.label_smoothing
    return Call(f"losses.{_LOSSES[graph.loss]}", (), keywords)
