"""`fairsift predict`: a saved model's decisions on a new file."""

from dataclasses import dataclass

from fairsift.errors import InputError
from fairsift.files.spec import ReadOptions
from fairsift.saving.deciding import decide_file


@dataclass(frozen=True, kw_only=True)
class Config:
    dataset: ReadOptions
    model_uri: str | None = None
    input: str | None = None
    output: str | None = None


def predict(config: Config) -> str:
    """Write the file, and return the lines that say what was done."""
    if not (config.model_uri and config.input and config.output):
        missing = next(key for key in ("model_uri", "input", "output") if not getattr(config, key))
        raise InputError(f"{missing} is not set. Use: fairsift predict model_uri=URI input=FILE output=FILE")
    return decide_file(config.model_uri, config.input, config.output, config.dataset)
