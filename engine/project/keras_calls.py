"""Training settings as Keras calls, for the trainer and for exported code alike."""

from engine.layers.calls import Call
from engine.project.training import Training

_OPTIMIZERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD", "rmsprop": "RMSprop", "adagrad": "Adagrad"}


def optimizer_call(training: Training) -> Call:
    names = ("learning_rate", "momentum", "weight_decay")
    keywords = {name: getattr(training, name) for name in names if name not in training.irrelevant()}
    return Call(f"optimizers.{_OPTIMIZERS[training.optimizer]}", (), keywords)
