"""The model that a run ships: how it takes raw rows, and how it and users' own models are saved and loaded."""

from fairsift.saving.fair_model import FairModel
from fairsift.saving.loading import LoadedModel, load_model
from fairsift.saving.logged import log_model
from fairsift.saving.packaging import model_files

__all__ = ["FairModel", "LoadedModel", "load_model", "log_model", "model_files"]
