"""What tasks share whose network rebuilds its input."""

from engine.layers.base import Shape, show_shape
from engine.onnx_tools.builder import Builder
from engine.tasks.base import Ending, Loss, Task


class Reconstruction(Task):
    reconstructs = True

    def outputs(self, input_shape: Shape) -> list[Shape]:
        return [input_shape]

    def needs(self, input_shape: Shape) -> str:
        return f"{show_shape(input_shape)}, like its input"

    def activation(self, units: int, pixels: bool) -> str:
        return "sigmoid" if pixels else "linear"

    def loss(self, shape: Shape | None, activation: str, pixels: bool) -> Loss:
        # Under a squared error a sigmoid's gradient dies, and the network answers black for ever.
        return "binary_crossentropy" if pixels and activation == "sigmoid" else "mse"

    def rebuilt(self, g: Builder, output: str, ending: Ending) -> str:
        return g.Sigmoid(output) if ending.gives_logits else output
