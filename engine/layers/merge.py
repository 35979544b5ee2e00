from math import prod

from engine.layers.base import Family, Layer, Shape, ShapeError, show_shape


class Merge(Layer):
    family = Family.SHAPE
    merges = True

    def output_shape(self, inputs: list[Shape]) -> Shape:
        if len(inputs) < 2:
            raise ShapeError("needs a second wire: drag one here from the dot under another layer")
        return self.merged(inputs)

    def merged(self, inputs: list[Shape]) -> Shape:
        if len(set(inputs)) > 1:
            raise ShapeError(f"needs inputs of one shape but gets {_listed(inputs)}")
        return inputs[0]


class Add(Merge):
    """Adds branches value by value, as a residual connection does."""

    title = "Add"


class Multiply(Merge):
    """Multiplies branches value by value, so that one can gate the other."""

    title = "Multiply"

    def merged(self, inputs: list[Shape]) -> Shape:
        """A gate with one value along an axis applies to all of that axis."""
        largest = max(inputs, key=prod)
        fits = all(
            len(shape) == len(largest)
            and all(size in (1, full) for size, full in zip(shape, largest, strict=True))
            for shape in inputs
        )
        return largest if fits else super().merged(inputs)


class Concatenate(Merge):
    """Puts the channels of several branches side by side."""

    title = "Concatenate"

    def merged(self, inputs: list[Shape]) -> Shape:
        if len({shape[:-1] for shape in inputs}) > 1:
            raise ShapeError(
                f"needs inputs that differ only in channels but gets {_listed(inputs)}"
            )
        return (*inputs[0][:-1], sum(shape[-1] for shape in inputs))


def _listed(shapes: list[Shape]) -> str:
    return " and ".join(map(show_shape, shapes))
