"""Fairness checks inside other tools: MLflow's evaluation and scikit-learn's model selection."""
