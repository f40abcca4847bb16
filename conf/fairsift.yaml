# Every command reads this one config. docs/configuration.md explains each key.
defaults:
  - _self_
  - dataset: demo
  - model: xgboost
  - method: robust
  - mitigation: search
  - explain: shap
  - engine: local
  - tune: stopping
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
test_size: 0.3
metrics: null # standard, published or a list; null is the method's own set
output_dir: null # null is a new folder under outputs/, or multirun/
gate: {} # gate.<metric>=[low,high]

audit:
  intersections: true
  confidence: 0.95
  n_resamples: 1000
  tolerance: {} # audit.tolerance.<metric>=[low,high]
  scan: true # the bias scan, proxies and consistency
  gate_on: plain # or mitigated

tracking:
  enabled: true
  experiment: fairsift
  tags: {}
  log_model: auto # auto leaves out a model that holds training rows

compare:
  experiment: null # null is tracking.experiment
  dataset: null
  model: null
  method: null
  tags: {}
  after_multirun: false

# fairsift predict
model_uri: null
input: null
output: null

# fairsift ui
port: 5000

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
