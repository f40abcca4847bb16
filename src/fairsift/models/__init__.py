"""Fitting and querying any scikit-learn classifier in one way. Labels are True if favourable."""

from fairsift.models.fitting import (
    check_classifier,
    encodes_own_input,
    fit_classifier,
    seeded,
    take_rows,
    with_encoding,
)
from fairsift.models.predicting import decisions, favorable_scores

__all__ = [
    "check_classifier",
    "decisions",
    "encodes_own_input",
    "favorable_scores",
    "fit_classifier",
    "seeded",
    "take_rows",
    "with_encoding",
]
