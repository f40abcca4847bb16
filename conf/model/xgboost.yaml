_target_: xgboost.XGBClassifier
