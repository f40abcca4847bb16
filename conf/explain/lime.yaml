defaults:
  - shap
  - _self_

method: lime
