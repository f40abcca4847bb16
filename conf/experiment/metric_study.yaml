# @package _global_
# The metric study: both published methods in 20 contexts, then the comparison of those runs.
defaults:
  - override /mitigation: none
  - override /explain: none

audit:
  scan: false
tracking:
  experiment: metric_study
compare:
  after_multirun: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: adult,bank,compas,german
      model: logit,rf,svc,mlp,knn
      seed: 0
      method: base,proposed
