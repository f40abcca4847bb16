name: adversarial
constraint: demographic_parity # or equalized_odds
