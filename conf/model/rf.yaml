_target_: sklearn.ensemble.RandomForestClassifier
max_depth: 2
