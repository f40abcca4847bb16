name: calibrated_odds
cost: weighted # or fnr, fpr
