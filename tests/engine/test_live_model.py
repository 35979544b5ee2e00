"""The model that the pad tries while its network trains, on either backend."""

import numpy as np

from engine.layers import Dense, Flatten
from engine.runs import events
from tests import samples
from tests.helpers import design, plain_onnx, train


def test_the_live_model_follows_the_weights(digits_file, tmp_path):
    (images, labels), accuracies = samples.starter(100), []

    def watch(event, controls):
        controls.watched = True
        if isinstance(event, events.Snapshot) and event.epoch > 3:
            session, _ = plain_onnx(event.folder / "model.onnx")
            answers = [session.run(None, {"image": each[None, ..., None]})[0] for each in images]
            accuracies.append(np.mean(np.concatenate(answers).argmax(axis=1) == labels))
            controls.stop()

    train(
        design(digits_file, Flatten(), Dense(), Dense(), epochs=9999),
        tmp_path / "a.convas",
        watch,
    )
    assert accuracies[0] > 0.8
