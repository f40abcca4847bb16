defaults:
  - proposed
  - _self_

name: base
sampler: uniform
correlation: pearson
stopping: fixed
