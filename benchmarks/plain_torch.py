"""Trains a project's network as a careful PyTorch user would, and prints each epoch's seconds.

The samples stay on the device, and nothing is read back before an epoch ends.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch import nn

from engine.project import file
from engine.project.graph import Step, trace
from engine.sources.reading import load

graph = trace(file.load(Path(sys.argv[1])))
dataset, training = load(graph.document.data), graph.document.training
device = torch.accelerator.current_accelerator(check_available=True) or "cpu"


def module(step: Step) -> nn.Module:
    layer: Any = step.layer
    made = {
        "Conv2D": lambda: nn.LazyConv2d(layer.filters, 3, layer.strides, 1, bias=layer.use_bias),
        "MaxPooling2D": lambda: nn.MaxPool2d(2),
        "GlobalAveragePooling2D": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        "BatchNormalization": nn.LazyBatchNorm2d,
        "Dropout": lambda: nn.Dropout(layer.rate),
        "Flatten": nn.Flatten,
        "Dense": lambda: nn.LazyLinear(step.shape[-1]),
        "Activation": nn.Identity,
        "Add": nn.Identity,
    }[layer.kind]()
    return nn.Sequential(made, nn.ReLU()) if step.activation == "relu" else made


modules = nn.ModuleDict({step.id: module(step) for step in graph.path}).to(device)
x = torch.tensor(dataset.packed, device=device).permute(0, 3, 1, 2) / 255
y = torch.tensor(dataset.samples.targets, device=device).long()
rows, held_out = (
    torch.tensor(each, device=device) for each in (dataset.sets.training, dataset.sets.validation)
)


def loss(batch: torch.Tensor) -> torch.Tensor:
    values = graph.flow(
        {"input": x[batch]}, lambda step, given: modules[step.id](sum(given[1:], given[0]))
    )
    return nn.functional.cross_entropy(values[graph.output], y[batch])


loss(rows[:2])  # gives the lazy layers their sizes
optimizer, seconds = torch.optim.Adam(modules.parameters(), training.learning_rate), []
for _ in range(training.epochs):
    began = time.perf_counter()
    modules.train()
    for batch in rows[torch.randperm(len(rows))].split(training.batch_size):
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()
    modules.eval()
    with torch.no_grad():
        float(sum(map(loss, held_out.split(256))))  # waits for the device
    seconds.append(time.perf_counter() - began)
print(json.dumps(seconds))
