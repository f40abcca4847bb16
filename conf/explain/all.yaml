defaults:
  - shap
  - _self_

method: all
