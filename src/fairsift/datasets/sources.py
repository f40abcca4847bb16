"""Where the study files live, and their checked download."""

import hashlib
import io
import os
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from fairsift.common.storage import write_atomically
from fairsift.errors import InputError


@dataclass(frozen=True)
class Source:
    url: str
    hashes: dict[str, str]  # file name -> SHA-256 of the publisher's copy
    inner_archive: str | None = None


_UCI = "https://archive.ics.uci.edu/static/public"
SOURCES = {
    "adult": Source(
        f"{_UCI}/2/adult.zip",
        {
            "adult.data": "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
            "adult.test": "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
        },
    ),
    "bank": Source(
        f"{_UCI}/222/bank+marketing.zip",
        {"bank-full.csv": "d1513ec63b385506f7cfce9f2c5caa9fe99e7ba4e8c3fa264b3aaf0f849ed32d"},
        inner_archive="bank.zip",
    ),
    "compas": Source(
        "https://raw.githubusercontent.com/propublica/compas-analysis/"
        "bafff5da3f2e45eca6c2d5055faad269defd135a/compas-scores-two-years.csv",
        {"compas-scores-two-years.csv": "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d"},
    ),
    "german": Source(
        f"{_UCI}/144/statlog+german+credit+data.zip",
        {"german.data": "b21f3d81db8071257d5ff1deaeba1fd4303b62712e6fcc9715c7a86202cb5871"},
    ),
    "students": Source(
        f"{_UCI}/697/predict+students+dropout+and+academic+success.zip",
        {"data.csv": "3ef126de5cefff26eb11fbb4237f1a1401cb64b488e2f1d598c23cedeb4c45ae"},
    ),
}


def data_folder() -> Path:
    if chosen := os.environ.get("FAIRSIFT_DATA_DIR"):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("fairsift"))


def study_files(name: str) -> list[Path]:
    """A study's files, downloaded if absent. A file that is already there is taken as it is."""
    source = SOURCES[name]
    paths = [data_folder() / name / file for file in source.hashes]
    if absent := [path for path in paths if not path.exists()]:
        try:
            _download(source, absent)
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            inside = f" (inside {source.inner_archive})" if source.inner_archive else ""
            raise InputError(
                f"The {name} data could not be downloaded ({type(error).__name__}: {str(error)[:160]}). "
                f"Get {' and '.join(path.name for path in absent)}{inside} from {source.url}, and put "
                f"that in {absent[0].parent}. FAIRSIFT_DATA_DIR names another data folder."
            ) from error
    return paths


def _download(source: Source, paths: list[Path]) -> None:
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        fetched = Path(scratch, "download")
        pooch.HTTPDownloader(timeout=30)(source.url, str(fetched), None)
        download = fetched.read_bytes()
    if source.inner_archive:
        download = _member(download, source.inner_archive)
    for path in paths:
        content = _member(download, path.name) if source.url.endswith(".zip") else download
        # The hash is of the file, not its archive, which the publisher repacks from time to time.
        if hashlib.sha256(content).hexdigest() != source.hashes[path.name]:
            raise ValueError(f"the SHA-256 of {path.name} is not that of the publisher's file")
        write_atomically(path, content)


def _member(archive: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return opened.read(name)
