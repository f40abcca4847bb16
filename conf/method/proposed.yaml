defaults:
  - robust
  - _self_

name: proposed
absolute: false
stopping: mad
grouping: greedy
min_models: 4
default_metrics: published
