"""What a run leaves behind, as plain values."""

import re
from dataclasses import dataclass, field
from zlib import crc32

FORMAT_TAG = "fairsift.format"
CLUSTERS_TAG = "fairsift.clusters"  # JSON: representative -> member -> [correlation, distance, distance from ideals]


@dataclass
class Record:
    name: str = ""
    description: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    steps: list[tuple[str, float, int]] = field(default_factory=list)  # key, value, step
    files: dict[str, bytes] = field(default_factory=dict)
    model_files: dict[str, bytes] = field(default_factory=dict)
    model_name: str = "model"
    model_metrics: dict[str, float] = field(default_factory=dict)  # those of the model in `model_files`
    model_description: str = ""
    children: list["Record"] = field(default_factory=list)
    error: str | None = None

    def add(self, other: "Record") -> None:
        """Take over another record's tags, metrics, steps and children."""
        self.tags |= other.tags
        self.metrics |= other.metrics
        self.steps += other.steps
        self.children += other.children


def key(*parts: object) -> str:
    """An MLflow name. A part that had to be changed gets a checksum, so `>50` and `<50` stay apart."""
    return "/".join(_safe(str(part)) for part in parts)


def _safe(text: str) -> str:
    safe = re.sub(r"[^\w .-]|^\.|\.$", "_", text)[:60]
    return safe if safe == text and text else f"{safe}-{crc32(text.encode()):08x}"
