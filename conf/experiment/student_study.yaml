# @package _global_
# The student study: the scan, every mitigation against debt, and SHAP and LIME for typical students.
defaults:
  - override /dataset: students
  - override /model: xgboost
  - override /method: none
  - override /mitigation: all
  - override /explain: all

mitigation:
  attributes: [Debtor]
  allow_sensitive: true # the study keeps its features
explain:
  rows: typical
tracking:
  experiment: student_study
compare:
  after_multirun: true
