"""Text files, compressed or not, read in blocks of whole lines."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from fairsift.errors import InputError

BLOCK_SIZE = 2**22
_SAMPLE_BYTES = 2**23


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"The zip file holds {len(names)} files. Unpack it and name the one to read.")
    return archive.open(names[0])


_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        with self._bytes() as (raw, file):
            # The sample ends with a whole line; in UTF-16 a zero byte is part of the line's end.
            sample = file.read(_SAMPLE_BYTES) + file.readline(BLOCK_SIZE)
            sample += b"\0" * (file.read(1) == b"\0")
            share_read = raw.tell() / max(1, path.stat().st_size)
        self.encoding = encoding or _encoding(path, sample)
        self.start = sample.decode(self.encoding).removeprefix("\ufeff")
        if not self.start.strip():
            raise InputError(f"{path} is empty. Give a file with a header and rows.")
        self.estimated_lines = round(max(self.start.count("\n"), self.start.count("\r")) / share_read)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"start": ""}  # a worker has no use for the sample

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        with self._bytes() as (_, file):
            yield io.TextIOWrapper(file, self.encoding, newline="")

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.path.open("rb") as raw:
            yield raw, _DECOMPRESSORS.get(self.path.suffix.lower(), lambda file: file)(raw)


def blocks(file: IO[str], size: int | None = None) -> Iterator[str]:
    """Each ends with a line break. The caller may read further lines between two blocks."""
    while block := file.read(size or BLOCK_SIZE) + file.readline():
        yield block if block.endswith(("\n", "\r")) else block + "\n"


def _encoding(path: Path, sample: bytes) -> str:
    # Without a short list, the guess is often wrong on small files.
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Set dataset.encoding, or if it is a "
            "Parquet, Feather, Excel or compressed file, give it the matching ending."
        )
    return match.encoding
