"""A PyTorch function as a flat graph, with its constants worked out once and left on the device."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node, map_arg
from torch.fx.experimental.proxy_tensor import make_fx

from engine.training.backends.base import Tensor


def trace(function: Callable[..., Any], inputs: Sequence[Tensor]) -> tuple[GraphModule, Any]:
    """Tracing is a real call, so this gives the function's result too."""
    results = []

    def recorded(*given: Tensor) -> Any:
        results.append(function(*given))
        return results[0]

    module = make_fx(recorded)(*inputs)
    _fold_constants(module)
    return module, results[0]


def _fold_constants(module: GraphModule) -> None:
    """Keras copies small arrays from the host in every step, which a CUDA graph cannot do."""
    graph, overwritten = module.graph, _overwritten(module)
    values: dict[Node, Any] = {}
    for node in graph.nodes:
        if node.target is torch.ops.aten.lift_fresh_copy.default and node not in overwritten:
            values[node] = getattr(module, node.args[0].target).clone()
        elif (
            _repeats(node) and node not in overwritten and values.keys() >= {*node.all_input_nodes}
        ):
            arguments, keywords = map_arg((node.args, node.kwargs), values.__getitem__)
            values[node] = node.target(*arguments, **keywords)
    for node, value in reversed(values.items()):
        if node.users:
            module.register_buffer(name := f"folded_{node.name}", value)
            with graph.inserting_before(node):
                node.replace_all_uses_with(graph.get_attr(name))
        graph.erase_node(node)
    for node in graph.find_nodes(op="get_attr"):
        if not node.users:
            graph.erase_node(node)
    module.recompile()


def _repeats(node: Node) -> bool:
    """Whether it gives one tensor, and always the same for the same inputs."""
    return (
        isinstance(node.target, torch._ops.OpOverload)
        and torch.Tag.nondeterministic_seeded not in node.target.tags
        and [str(each.type) for each in node.target._schema.returns] == ["Tensor"]
    )


def _overwritten(module: GraphModule) -> set[Node]:
    """The tensors that change in place, themselves or through a view."""
    found: set[Node] = set()
    for node in reversed(module.graph.nodes):
        for given, writes in _aliased(node):
            if writes or node in found:
                map_arg(given, found.add)
    return found


def _aliased(node: Node) -> Iterator[tuple[Any, bool]]:
    if not isinstance(node.target, torch._ops.OpOverload):
        yield node.args, False  # picks one of several results
        return
    for place, argument in enumerate(node.target._schema.arguments):
        if argument.alias_info:
            given = node.args[place] if place < len(node.args) else node.kwargs[argument.name]
            yield given, argument.alias_info.is_write
