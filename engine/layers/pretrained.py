from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from engine.base.downloads import Download
from engine.base.settings import MORE, label_of
from engine.layers.base import Family, Layer, Shape, ShapeError, joined, show_shape
from engine.layers.calls import Call
from engine.layers.fields import require_rank


class Backbone(NamedTuple):
    features: int
    parameters: int
    flops_per_pixel: int
    download: Download


BACKBONES = {
    "efficientnet_b0": Backbone(
        1280,
        4_049_564,
        15_400,
        Download(
            "https://huggingface.co/timm/efficientnet_b0.ra_in1k/resolve/"
            "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a/model.safetensors",
            "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
        ),
    ),
    "resnet18": Backbone(
        512,
        11_186_112,
        72_300,
        Download(
            "https://huggingface.co/timm/resnet18.a1_in1k/resolve/"
            "491b427b45c94c7fb0e78b5474cc919aff584bbf/model.safetensors",
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
    ),
}


class Pretrained(Layer):
    """A network that has learned from a million photos, and sums an image up as a row of features.

    Its weights, by the timm project, download when it is first trained.
    """

    family = Family.PRETRAINED
    title = "Pretrained network"

    model: Literal["efficientnet_b0", "resnet18"] = Field(
        "efficientnet_b0", description="EfficientNet-B0 is the smaller, and usually the better"
    )
    trainable: bool = Field(
        False, description="Unfreeze it for fine-tuning: slow, and best after the rest has trained"
    )
    folder: Annotated[str, MORE] = Field(
        "", description="A folder with timm's model.safetensors, to use instead of a download"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        require_rank(inputs[0], 3)
        if inputs[0][-1] not in (1, 3):
            raise ShapeError(f"needs a grey or colour image but gets {show_shape(inputs[0])}")
        return (BACKBONES[self.model].features,)

    def parameters(self, shape: Shape, output: Shape) -> int:
        return BACKBONES[self.model].parameters

    def flops(self, shape: Shape, output: Shape) -> int:
        return BACKBONES[self.model].flops_per_pixel * shape[0] * shape[1]

    def summary(self) -> str:
        return joined(label_of(self.model), "unfrozen" if self.trainable else "frozen")

    def calls_on(self, shape: Shape) -> list[Call]:
        return [Call(f"backbones:{self.model}", (shape,), {"trainable": self.trainable})]
