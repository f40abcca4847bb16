name: mitigation
metric: statistical_parity_difference
objective: accuracy # or balanced_accuracy
n_trials: 30
storage: sqlite:///optuna.db
