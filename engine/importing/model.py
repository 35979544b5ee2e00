"""A whole Keras model as a document, with its weights as the project's first run."""

from dataclasses import dataclass, replace
from pathlib import Path

from engine.base.errors import InputError
from engine.data.decoding.cells import spelling
from engine.data.preparation import Encoding
from engine.importing import outputs, scaling
from engine.importing.keras_files import KerasFile, read_keras_file
from engine.importing.layers import import_layer
from engine.importing.nesting import ENTRY, flattened, input_shape
from engine.importing.resizing import Opening, opening_resizing
from engine.importing.scaling import SCALING_CARD, PixelRange
from engine.kinds import KINDS
from engine.layers import Dense, Reshape, Shape
from engine.project import edits
from engine.project.document import Document, Node
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.project.signature import Signature
from engine.runs.records import Weights
from engine.runs.runs import Runs
from engine.tasks import TASKS


@dataclass(frozen=True)
class ImportedModel:
    document: Document
    weights: Weights
    remarks: tuple[str, ...] = ()
    """What had to be guessed."""
    has_class_names: bool = False

    def changed(self, document: Document, *remarks: str) -> "ImportedModel":
        return replace(self, document=document, remarks=(*self.remarks, *filter(None, remarks)))


def import_model(
    path: Path, image: Shape | None = None, pixels: PixelRange | None = None
) -> ImportedModel:
    """`image` is the shape of the images that a model takes flat, or without their channel."""
    stored = read_keras_file(path)
    try:
        resizing = opening_resizing(flattened(stored.model)[0])
        model = _network(stored, image, resizing)
    except (KeyError, TypeError, IndexError, AttributeError, ValueError, StopIteration) as error:
        raise InputError(
            f"{path.name} is damaged: its layers cannot be read ({error!r})."
        ) from error
    model = _with_likely_ends(model, stored, path)
    if resizing:
        model = _with_fit(model, resizing.fit, resizing.remark())
    if scaling.scaling_card(model.document):
        return _with_pixels(model, [*stored.weights], pixels)
    return model.changed(model.document, "Values go in as they are, without scaling.")


def in_order_of(model: ImportedModel, classes: tuple[str, ...]) -> ImportedModel:
    """With its outputs in the order of the data's classes, if those have the same names."""
    own, wanted = (
        [spelling(name) for name in each] for each in (model.document.signature.classes, classes)
    )
    if not model.has_class_names or own == wanted:
        return model
    head, *after = trace(model.document).tail
    is_plain = isinstance(head.layer, Dense) and not any(step.parameters for step in after)
    if sorted(own) != sorted(wanted) or not is_plain:
        pairs = zip(model.document.signature.classes, classes, strict=True)
        listed = ", ".join(f"{name} is {other}" for name, other in [*pairs][:5])
        return model.changed(model.document, f"The data's classes are matched by place: {listed}.")
    order = [own.index(name) for name in wanted]
    moved = {
        name: value[..., order] if head.shape != (1,) else -value  # one unit is the second class
        for name, value in model.weights.items()
        if name.startswith(f"{head.id}/")
    }
    return replace(model, weights=model.weights | moved)


def keep_as_run(model: ImportedModel, runs: Runs, name: str) -> Document:
    """Gives the document, set to continue training from those weights."""
    document = model.document
    run = runs.create(document, status="imported", name=name, parameters=trace(document).parameters)
    if model.has_class_names and document.signature.main.pixels and not document.data.source:
        # So that training on folders of these classes finds each one's weights by its name.
        classes = document.signature.classes
        run.encoding.write(Encoding(features=(), target=("", 0, 1), classes=classes))
    run.weights.write(model.weights)
    return edits.set_training(document, start_from=run.id)


def _network(stored: KerasFile, image: Shape | None, resizing: Opening | None) -> ImportedModel:
    shape = input_shape(stored.model, resizing.size if resizing else ())
    layers, last = flattened(stored.model)
    document = Document(signature=Signature().with_main(shape=image or shape))
    if len(document.signature.shape) == 3:
        document = document.changed(nodes=(SCALING_CARD,), output=SCALING_CARD.id)
    if image:
        document = edits.append(document, Reshape(target_shape=shape))
    ids, graph, weights = {ENTRY: document.output}, trace(document), Weights()
    for name, description, sources in layers:
        inputs = [ids[each] for each in sources]
        if resizing and name == resizing.name:
            ids[name] = inputs[0]
            continue
        if description["config"].get("activation") == "hard_sigmoid" and not stored.is_keras_3:
            raise InputError(
                f"The layer {name} has Keras 2's hard_sigmoid, which is steeper than Convas's."
            )
        rank = len(graph.shapes[inputs[0]])
        layer, arrays = import_layer(description, stored.weights.get(name, []), rank)
        if not layer:
            ids[name] = inputs[0]
            continue
        if len(inputs) > 1 and not layer.merges:
            raise InputError(f"The layer {name} takes several inputs, which Convas lacks.")
        document = edits.branch(document, inputs[0], (Node(id="new", layer=layer),))
        node_id = ids[name] = document.nodes[-1].id
        graph = trace(document := edits.set_inputs(document, node_id, inputs))
        if misfit := graph.misfits.get(node_id):
            raise InputError(f"The layer {name} {misfit}.")
        if sum(each.size for each in arrays) != graph.steps[node_id].parameters:
            raise InputError(f"The file is damaged: the weights of {name} do not fit it.")
        weights |= {f"{node_id}/{index}": value for index, value in enumerate(arrays)}
    return ImportedModel(document.changed(output=ids[last]), weights)


def _with_likely_ends(model: ImportedModel, stored: KerasFile, path: Path) -> ImportedModel:
    """The kind of data follows from the input's shape, and the task from the stored loss."""
    graph, loss = trace(model.document), outputs.nearest_loss(stored.loss)
    shape = model.document.signature.shape
    kind = next(each for each in KINDS.values() if each.imported_rank == len(shape))
    task, on_task = outputs.likely_task(graph, kind, loss)
    classes = max(graph.shapes[graph.output][0], 2) if TASKS[task].classifies else 0
    names, on_names = outputs.class_names(path, classes)
    taken, data = kind.of_an_import(shape)
    labels = names or tuple(map(str, range(classes)))
    signature = Signature(inputs={INPUT: taken}, task_name=task, classes=labels)
    document = model.document.changed(signature=signature, data=data)
    if loss in ("mae", "huber") and not classes:
        document = edits.set_training(document, loss=loss)
    return replace(model.changed(document, on_task, on_names), has_class_names=bool(names))


def _with_pixels(model: ImportedModel, names: list[str], asked: PixelRange | None) -> ImportedModel:
    document = model.document
    guessed, reason = scaling.likely_pixel_range(trace(document), names)
    remark = "" if asked else f"Pixels are guessed to go in from {guessed}, {reason}."
    model = model.changed(scaling.with_pixel_range(document, asked or guessed), remark)
    if scaling.is_teachable_machine(names):  # it learns from each picture's central square
        return _with_fit(
            model,
            "sharp_crop",
            "Photos are cropped and resized bicubically. Teachable Machine's script uses Lanczos, "
            "so a close call can come out differently there.",
        )
    return model


def _with_fit(model: ImportedModel, fit: str, remark: str) -> ImportedModel:
    images = model.document.data.images.changed(fit=fit)
    return model.changed(edits.set_data(model.document, images=images), remark)
