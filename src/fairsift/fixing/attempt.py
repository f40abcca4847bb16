"""One method, fitted and judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairsift.errors import InputError
from fairsift.fixing.effect import Effect
from fairsift.tracking.record import Record

PLAIN, DROP = "none", "drop"


@dataclass(frozen=True, eq=False)
class Attempt:
    method: str
    title: str  # in plain words
    needs_sensitive: bool  # at decision time
    effect: Effect | None = None  # None if `error` stopped it
    model: Any = None  # what is saved if this method is chosen
    feasible: bool = True
    notes: tuple[str, ...] = ()
    error: str | None = None
    seconds: float = 0.0
    frontier: pd.DataFrame | None = None
    thresholds: Mapping[str, float] | None = None
    dropped: tuple[str, ...] = ()  # the columns that the plain model reads, and it does not

    @classmethod
    def failed(cls, method: str, title: str, needs_sensitive: bool, error: Exception) -> "Attempt":
        cause = str(error).strip().partition("\n")[0]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return cls(method, title, needs_sensitive, feasible=False, error=kind + cause)

    @property
    def flags(self) -> list[str]:
        return (
            ["failed"] if self.effect is None else [*(["infeasible"] if not self.feasible else []), *self.effect.flags]
        )

    @property
    def objection(self) -> str | None:
        return "it could not be trained" if self.effect is None else self.effect.objection

    def record(self) -> Record:
        """As a nested run."""
        tags = {
            "command": "mitigation",
            "mitigation": self.method,
            "needs_sensitive": str(self.needs_sensitive).lower(),
        }
        if self.effect is None:
            return Record(self.method, tags=tags, error=self.error)
        audit = self.effect.fixed
        metrics = audit.record().metrics | {"seconds/mitigation": self.seconds}
        return Record(
            self.method, "\n\n".join([audit.verdict, *self.notes]), tags, metrics=metrics, files=audit.table_files()
        )
