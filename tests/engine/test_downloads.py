"""Downloads, from a server on loopback that can fail as real ones do."""

import gzip
import hashlib
import http.server
import io
import struct
import tarfile
import threading

import arro3.core
import arro3.io
import numpy as np
import pytest
from PIL import Image

from engine.base import downloads
from engine.base.downloads import Download, fetch
from engine.base.errors import InputError
from engine.base.progress import silent
from engine.base.storage import cache_folder
from engine.kinds.images import builtin
from engine.project.data import Data
from engine.sources.reading import load
from tests import samples
from tests.helpers import convas, refusal

CONTENT = np.random.default_rng(0).bytes(400_000)


def idx(array):
    return gzip.compress(
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
    )


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Offers a file as a download. Each request meets the next of its `faults`."""
    monkeypatch.setenv("CONVAS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSES", (0, 0, 0))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, fault = tmp_path / self.path[1:], offer.faults.pop(0) if offer.faults else ""
            asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
            offer.starts.append(asked)
            if fault == "busy" or not path.exists():
                return self.send_error(503 if fault else 404)
            start = 0 if fault == "no ranges" else asked
            content = path.read_bytes()[start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return self.wfile.write(content[: 1 << 16] if fault == "cut" else content)

    def offer(name, content):
        (tmp_path / name).write_bytes(content)
        url = f"http://127.0.0.1:{web.server_port}/{name}"
        return Download(url, hashlib.sha256(content).hexdigest())

    offer.faults, offer.starts = [], []
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield offer
        web.shutdown()


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        (["cut"] * 5, [0, 1, 2, 3, 4, 5]),
        (["busy", "busy"], [0, 0, 0]),
        (["cut", "no ranges"], [0, 1]),
    ],
)
def test_a_broken_download_goes_on_where_it_was(faults, starts, server):
    server.faults += faults
    assert fetch(server("a.bin", CONTENT), "a", silent).read_bytes() == CONTENT
    assert server.starts == [each << 16 for each in starts]


def test_a_download_that_was_given_up_is_continued_another_day(server):
    download = server("a.bin", CONTENT)
    server.faults += ["cut", *["busy"] * 3]
    with pytest.raises(InputError, match="could not be downloaded"):
        fetch(download, "a", silent)
    assert fetch(download, "a", silent).read_bytes() == CONTENT and server.starts[-1] == 1 << 16


def test_cifar_is_read_from_parquet(server, monkeypatch):
    images, types = (
        np.random.default_rng(0).integers(0, 256, (60, 32, 32, 3), np.uint8),
        arro3.core.DataType,
    )

    def table(name, rows):
        files = [io.BytesIO() for _ in rows]
        for row, file in zip(rows, files, strict=True):
            Image.fromarray(images[row]).save(file, "PNG")
        content = arro3.core.Array([each.getvalue() for each in files], types.binary())
        columns = {
            "img": arro3.core.struct_array(
                [content], fields=[arro3.core.Field("bytes", types.binary())]
            ),
            "label": arro3.core.Array([row % 10 for row in rows], types.int64()),
        }
        arro3.io.write_parquet(arro3.core.Table.from_pydict(columns), written := io.BytesIO())
        return server(name, written.getvalue())

    monkeypatch.setitem(
        builtin.DOWNLOADS, "cifar10", [table("train", range(40)), table("test", range(40, 60))]
    )
    loaded = load(Data(source="cifar10"))
    assert (loaded.signature.classes[3], len(loaded.sets.test)) == ("cat", 20)
    np.testing.assert_array_equal(loaded.packed, images)


def test_a_download_shows_progress_keeps_its_test_part_and_is_cached(server, monkeypatch, tmp_path):
    x, y = samples.starter(150)
    parts = {"train": slice(100), "t10k": slice(100, None)}
    files = [
        server(f"{name}-{kind}-ubyte.gz", idx(values[rows]))
        for name, rows in parts.items()
        for kind, values in (("images-idx3", x), ("labels-idx1", y))
    ]
    monkeypatch.setitem(builtin.DOWNLOADS, "fashion-mnist", files)
    heard = []
    loaded = load(Data(source="fashion-mnist"), lambda doing, share: heard.append((doing, share)))
    assert ("Downloading train-images-idx3-ubyte.gz", 1) in heard
    assert loaded.signature.classes[1] == "Trouser"
    assert loaded.sets.test.tolist() == list(range(100, 150))
    (tmp_path / files[0].name).unlink()
    assert load(Data(source="fashion-mnist")).identity == loaded.identity


def test_the_cifar_that_format_1_downloaded_is_still_read(server):
    records, packed = np.random.default_rng(0).integers(0, 256, (60, 3073), np.uint8), io.BytesIO()
    records[:, 0] = np.arange(60) % 10
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, rows in (("test_batch.bin", records[40:]), ("data_batch_1.bin", records[:40])):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = rows.nbytes
            archive.addfile(member, io.BytesIO(rows.tobytes()))
    (cache_folder("downloads/cifar10") / "cifar-10-binary.tar.gz").write_bytes(packed.getvalue())
    loaded = load(Data(source="cifar10"))
    assert (loaded.signature.classes[3], len(loaded.sets.test)) == ("cat", 20)
    np.testing.assert_array_equal(loaded.packed[0, :, :, 1].ravel(), records[0, 1025:2049])


@pytest.mark.parametrize("fault", ["checksum", "could not be downloaded"])
def test_a_failed_download_says_which_file_to_put_where(fault, server, monkeypatch, tmp_path):
    download = server("mnist.npz", b"right")
    (tmp_path / "mnist.npz").write_bytes(b"wrong") if fault == "checksum" else (
        tmp_path / "mnist.npz"
    ).unlink()
    monkeypatch.setitem(builtin.DOWNLOADS, "mnist", [download])
    message, folder = refusal("data", "mnist"), tmp_path / "home" / "downloads" / "mnist"
    assert fault in message and download.url in message and str(folder) in message
    samples.digits(folder / "mnist.npz", 50)
    assert convas("data", "mnist")["samples"] == 50
