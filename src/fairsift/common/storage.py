"""Writing files so that a crash or a full disk never leaves half of one."""

import glob
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. It takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write every file before any takes its place, so that a failure leaves the earlier ones whole.

    The first file takes its place last.
    """
    with ExitStack() as drafts:
        for name, content in files.items():
            drafts.enter_context(replacing(folder / name)).write_bytes(content)


def sqlite_file(uri: str) -> Path | None:
    path = unquote(uri.removeprefix("sqlite:///").partition("?")[0])
    return Path(path) if uri.startswith("sqlite:///") and path != ":memory:" else None


def create_once(file: Path, create: Callable[[Path], None]) -> None:
    """Make a database if it is absent. Processes that race, or one that is killed, cannot leave it half made."""
    if file.exists() and file.stat().st_size:
        return
    from filelock import FileLock

    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{file.name}.lock")):
        if not (file.exists() and file.stat().st_size):
            for abandoned in file.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(file.name)}*"):
                abandoned.unlink()
            with replacing(file) as draft:
                create(draft)
