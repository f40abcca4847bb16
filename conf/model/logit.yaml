_target_: sklearn.linear_model.LogisticRegression
solver: liblinear
