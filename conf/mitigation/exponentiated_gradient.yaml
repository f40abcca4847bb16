name: exponentiated_gradient
constraint: demographic_parity # or equalized_odds
