from functools import partial

from engine.layers import LAYERS
from engine.project import edits, wiring
from engine.project.blocks import BLOCKS
from engine.project.schema import INPUT


def random_edit(rng, document):
    ids, wire = [node.id for node in document.nodes], rng.choice(document.wires())
    layer = edits.stack(LAYERS[rng.choice([name for name in LAYERS if name != "Pretrained"])]())
    choices = [
        partial(edits.insert, wire=wire, fragment=layer),
        partial(edits.insert, wire=wire, fragment=rng.choice(list(BLOCKS.values()))((8,))),
        partial(edits.branch, source=wire.source, fragment=layer),
        partial(wiring.disconnect, wire=wire),
    ]
    if ids:
        one, some = rng.choice(ids), rng.sample(ids, min(len(ids), 2))
        choices += [
            partial(edits.remove, ids=some),
            partial(edits.move, node_id=one, wire=wire),
            partial(
                edits.update,
                ids=[one],
                enabled=rng.random() < 0.5,
                name=rng.choice(["", "<b>é'\n"]),
            ),
            partial(edits.insert, wire=wire, fragment=edits.copy(document, some)),
            partial(
                wiring.connect,
                source=rng.choice([INPUT, *ids]),
                target=one,
                replace=rng.random() < 0.2,
            ),
        ]
    return rng.choice(choices)
