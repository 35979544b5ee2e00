from keras import ops

from engine.training.feed import Feed
from engine.training.steps import Steps, no_sums


def first_steps(graph, dataset, strategy, count):
    steps = Steps(graph, dataset, strategy)
    block = next(Feed(graph, dataset, strategy.compiled).blocks(0))
    batches, rates = ops.convert_to_tensor(block.batches), ops.full([len(block.batches)], 0.003)
    return steps, steps.train(block.x, block.y, batches, rates, 0, count, no_sums())
