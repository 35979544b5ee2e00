from keras import ops

from engine.training.loader import Loader
from engine.training.steps import Steps, Sums


def first_steps(graph, dataset, strategy, count):
    dataset = dataset.for_network(graph)
    steps = Steps(graph, dataset, strategy)
    block = next(Loader(graph, dataset, strategy.compiled).blocks(0))
    batches, rates = ops.convert_to_tensor(block.batches), ops.full([len(block.batches)], 0.003)
    return steps, steps.train(block.x, block.y, batches, rates, 0, count, Sums().array())
