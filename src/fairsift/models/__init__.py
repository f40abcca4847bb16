"""Fitting and querying any scikit-learn classifier in one way. Labels are True if favourable."""

from fairsift.models.fitting import check_classifier, encodes_own_input, fit_classifier, take_rows, with_encoding
from fairsift.models.predicting import decisions, favorable_scores, favors_first_class

__all__ = [
    "check_classifier",
    "decisions",
    "encodes_own_input",
    "favorable_scores",
    "favors_first_class",
    "fit_classifier",
    "take_rows",
    "with_encoding",
]
