name: stopping
datasets: null # null is the run's dataset
models: null # null is the metric study's five, unless model= is given
search: grid # or tpe
max_mad: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95] # tpe searches from the least to the greatest
min_metrics: [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
n_trials: 60 # for tpe
fresh_models: 30
storage: sqlite:///optuna.db
