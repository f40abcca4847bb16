# The config that each group takes. `fairsift <command> --cfg` prints every key, with its default from the library.
defaults:
  - _self_
  - dataset: demo
  - model: xgboost
  - method: robust
  - mitigation: search
  - explain: shap
  - engine: local
  - tune: stopping
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
