"""Optuna searches that can be killed and resumed."""
