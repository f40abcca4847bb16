"""The output folder. fairsift replaces only the files that its own result.json there lists."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from fairsift.common.storage import write_together
from fairsift.errors import InputError
from fairsift.reporting.report import RESULT_FILE

REPORT_FILES = (RESULT_FILE, "report.html", "config.json", "tables/*_*.csv", "figures/*_*.svg")


def check_folder(folder: Path, patterns: Iterable[str]) -> None:
    """Refuse a folder that is unwritable, or where files with such names are someone else's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be written to ({error.strerror}). Set output_dir to another.") from error
    ours = {folder / name for name in _listed_files(folder)}
    for path in {path for pattern in patterns for path in folder.glob(pattern)} - ours:
        raise InputError(f"{path} is in the way, and fairsift did not write it. Move it, or set another output_dir.")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the earlier result, whose tables would pass for this one's. Its model goes only for a new one."""
    check_folder(folder, files)
    earlier = _listed_files(folder) - set(files)
    kept = set() if "model/MLmodel" in files else {name for name in earlier if name.startswith("model/")}
    if kept:
        result = json.loads(files[RESULT_FILE]) | {"kept_files": sorted(kept)}
        files = {**files, RESULT_FILE: json.dumps(result, indent=1, ensure_ascii=False).encode()}
    write_together(folder, files)
    for name in earlier - kept:
        (folder / name).unlink(missing_ok=True)


def _listed_files(folder: Path) -> set[str]:
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        is_ours = "fairsift" in result["versions"] and result["invocation"].startswith("fairsift ")
        paths = {name: folder / name for name in (RESULT_FILE, *result["files"], *result.get("kept_files", ()))}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()
    top = folder.resolve()
    return {name for name, path in paths.items() if is_ours and path.is_file() and path.resolve().is_relative_to(top)}
