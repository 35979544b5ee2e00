"""ResNet-18 as timm stores and runs it, written without a look at Convas's own layers."""

import numpy as np
from keras import ops

STAGES = {1: 64, 2: 128, 3: 256, 4: 512}


def random_state():
    """By timm's names, with kernels as [out, in, height, width]."""
    rng, state = np.random.default_rng(0), {}

    def add(convolution, norm, out, into, size):
        kernel = rng.normal(0, (into * size * size) ** -0.5, (out, into, size, size))
        state[f"{convolution}.weight"] = kernel
        for name, mean in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            state[f"{norm}.{name}"] = rng.normal(mean, 0.1, out)

    add("conv1", "bn1", 64, 3, 7)
    for stage, width in STAGES.items():
        into = STAGES.get(stage - 1, 64)
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            add(f"{block}.conv1", f"{block}.bn1", width, into, 3)
            add(f"{block}.conv2", f"{block}.bn2", width, width, 3)
            if into != width:
                add(f"{block}.downsample.0", f"{block}.downsample.1", width, into, 1)
            into = width
    return {name: value.astype(np.float32) for name, value in state.items()}


def features(state, images):
    """Of pixels from 0 to 1."""

    def padded(x, margin):
        return np.pad(x, [(0, 0), (margin, margin), (margin, margin), (0, 0)])

    def apply(x, convolution, norm, stride):
        kernel = state[f"{convolution}.weight"].transpose(2, 3, 1, 0)
        x = ops.convert_to_numpy(ops.conv(padded(x, len(kernel) // 2), kernel, stride))
        x = (x - state[f"{norm}.running_mean"]) / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        return x * state[f"{norm}.weight"] + state[f"{norm}.bias"]

    x = (images - np.float32([0.485, 0.456, 0.406])) / np.float32([0.229, 0.224, 0.225])
    x = ops.convert_to_numpy(ops.max_pool(padded(apply(x, "conv1", "bn1", 2).clip(0), 1), 3, 2))
    for block in (f"layer{stage}.{index}" for stage in STAGES for index in (0, 1)):
        shrinks = f"{block}.downsample.0.weight" in state
        inner = apply(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks).clip(0)
        x = apply(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = (x + apply(inner, f"{block}.conv2", f"{block}.bn2", 1)).clip(0)
    return x.mean((1, 2))
