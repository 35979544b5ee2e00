"""The data sets that are known by name: the embedded starter, and those that download."""

import io
import tarfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from engine.base.downloads import Download, fetch
from engine.base.lazy import arrow_files
from engine.base.progress import Progress
from engine.base.storage import cache_folder
from engine.data import cache
from engine.data.decoding.images import Picture, decode_image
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
# The university's own copy on Hugging Face, since its server is throttled.
_CIFAR = (
    "https://huggingface.co/datasets/uoft-cs/cifar10/resolve/"
    "0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/"
)
_CIFAR_FILES = {
    "train-00000-of-00001.parquet": "8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883",
    "test-00000-of-00001.parquet": "841389e6f2d64f28bf17310e430aebac20ec3ba611a3c5e231dc93c645ce84de",
}
DOWNLOADS = {
    "mnist": [
        Download(
            _KERAS + "mnist.npz", "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"
        )
    ],
    "fashion-mnist": [Download(_KERAS + name, digest) for name, digest in _FASHION_FILES.items()],
    "cifar10": [Download(_CIFAR + name, digest) for name, digest in _CIFAR_FILES.items()],
}
FASHION_NAMES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag",
    "Ankle boot",
)  # fmt: skip
CIFAR_NAMES = (
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
)  # fmt: skip


def read(name: str, progress: Progress) -> ImageSet:
    # Format 1 downloaded this edition, and its runs know the images in that order.
    binary = cache_folder("downloads/cifar10") / "cifar-10-binary.tar.gz"
    if name == "cifar10" and binary.is_file():
        return _binary_cifar(binary)
    starter = [RESOURCES / "data" / "mnist-5k.npz"]
    files = [fetch(each, name, progress) for each in DOWNLOADS.get(name, [])] or starter
    if name == "cifar10":
        return _cifar(files)
    if name == "fashion-mnist":
        found = arrays.idx_images(arrays.idx_files(files[0].parent))
        return replace(found, names=FASHION_NAMES, drawn=False)
    digits = arrays.npz_images(files[0], "pixels")
    assert digits is not None
    return replace(digits, drawn=True)


def _cifar(files: list[Path]) -> ImageSet:
    """A row has a PNG file and its class. The second table is the test set."""
    tables = [arrow_files.read_parquet(str(each)).read_all() for each in files]
    pictures = [
        Picture(f"{file.name}:{row}", partial(_decode, cell["bytes"]))
        for file, table in zip(files, tables, strict=True)
        for row, cell in enumerate(table["img"].to_pylist(), 1)
    ]
    labels = np.concatenate([table["label"].to_numpy() for table in tables])
    given = np.repeat([FREE, TEST], [table.num_rows for table in tables])
    return ImageSet(pictures, labels, given, [*map(cache.stamp, files)], CIFAR_NAMES, drawn=False)


def _decode(content: bytes, side: int) -> np.ndarray:
    return decode_image(io.BytesIO(content), side)


def _binary_cifar(path: Path) -> ImageSet:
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
