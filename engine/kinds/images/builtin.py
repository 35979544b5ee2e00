"""The data sets that are known by name: the embedded starter, and those that download."""

import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.base.downloads import Download, fetch
from engine.base.progress import Progress
from engine.data import cache
from engine.data.samples import FREE, TEST
from engine.kinds.images import arrays
from engine.kinds.images.samples import ImageSet
from resources import RESOURCES

_KERAS = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
_FASHION_FILES = {
    "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}
DOWNLOADS = {
    "mnist": [
        Download(
            _KERAS + "mnist.npz", "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"
        )
    ],
    "fashion-mnist": [Download(_KERAS + name, digest) for name, digest in _FASHION_FILES.items()],
    # The binary edition, because the usual one is made of pickles.
    "cifar10": [
        Download(
            "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
            "md5:c32a1d4ab5d03f1284b67883e8d87530",
        )
    ],
}
FASHION_NAMES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag",
    "Ankle boot",
)  # fmt: skip
CIFAR_NAMES = (
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
)  # fmt: skip


def read(name: str, progress: Progress) -> ImageSet:
    starter = [RESOURCES / "data" / "mnist-5k.npz"]
    files = [fetch(each, name, progress) for each in DOWNLOADS.get(name, [])] or starter
    if name == "cifar10":
        return _cifar(files[0])
    if name == "fashion-mnist":
        found = arrays.idx_images(arrays.idx_files(files[0].parent))
        return replace(found, names=FASHION_NAMES, drawn=False)
    digits = arrays.npz_images(files[0], "pixels")
    assert digits is not None
    return replace(digits, drawn=True)


def _cifar(path: Path) -> ImageSet:
    batches = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith(".bin") and (file := archive.extractfile(member)):
                batches[member.name] = np.frombuffer(file.read(), np.uint8).reshape(-1, 3073)
    records = np.concatenate([batches[name] for name in sorted(batches)])
    given = np.concatenate(
        [np.full(len(batches[name]), TEST if "test" in name else FREE) for name in sorted(batches)]
    )
    images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return ImageSet(images, records[:, 0], given, cache.stamp(path), CIFAR_NAMES, drawn=False)
