"""Where each layer's card stands in a diagram, as a row and a column."""

from itertools import count

from engine.project.document import OUTPUT, Document


def arrange(document: Document) -> dict[str, tuple[int, int]]:
    """A layer stands below all its inputs, under the first if that place is free."""
    places = {name: (0, column) for column, name in enumerate(document.signature.inputs)}
    taken = {*places.values()}
    main = document.upstream(document.output)
    feeds = [(node.id, node.inputs) for node in document.nodes if node.id in main]
    feeds += [(OUTPUT, (document.output,))]
    feeds += [(node.id, node.inputs) for node in document.nodes if node.id not in main]
    for node_id, inputs in feeds:
        row = max(places[each][0] for each in inputs) + 1
        column = next(
            c for c in count(min(places[each][1] for each in inputs)) if (row, c) not in taken
        )
        places[node_id] = (row, column)
        taken.add((row, column))
    return places
