"""A synthetic lending data set with a known bias. No row describes a real person.

Planted bias: past approvals marked women down, though they are as creditworthy as men.
Planted proxy: `shopping_profile` reveals sex, and says nothing else about an applicant.
`ethnicity` has no effect on anything, so an audit should find little there.
"""

import numpy as np
import pandas as pd

from fairsift.data.dataset import Dataset, Preparation, build_dataset
from fairsift.data.rules import GroupRule

_PENALTY_FOR_WOMEN = 1.5  # in log odds
_SHOPPING_PROFILES = ["fashion", "family", "general", "electronics", "motoring"]
_SHOPPING_SHARES_OF_WOMEN = [0.48, 0.33, 0.13, 0.04, 0.02]


def demo_table(n_rows: int = 6_000, seed: int = 0) -> pd.DataFrame:
    """The raw table, as a lender might export it."""
    rng = np.random.default_rng(seed)
    is_woman = rng.random(n_rows) < 0.45
    age = np.clip(19 + rng.gamma(4.0, 5.5, n_rows), 19, 80).round()
    employment = rng.choice(
        ["permanent", "fixed term", "self-employed", "unemployed"], n_rows, p=[0.62, 0.17, 0.15, 0.06]
    )
    income = np.exp(rng.normal(10.3 + 0.008 * age - 0.7 * (employment == "unemployed"), 0.4)).round(-2)
    credit_score = np.clip(rng.normal(620 + 1.2 * age, 65), 300, 850).round()
    loan_amount = np.exp(rng.normal(9.3, 0.6, n_rows)).round(-2)
    debt_to_income = rng.beta(2.2, 5.5, n_rows).round(3)
    late_payments = rng.poisson(np.exp((640 - credit_score) / 110))
    years_employed = (rng.beta(1.5, 3.0, n_rows) * (age - 18)).round(1)
    housing = rng.choice(["rent", "mortgage", "own"], n_rows, p=[0.42, 0.4, 0.18])
    log_odds = (
        1.6
        + (credit_score - 670) / 55
        - 0.9 * np.log(loan_amount / income / 0.27)
        - 4.5 * (debt_to_income - 0.29)
        - 0.35 * late_payments
        + 0.5 * (housing == "own")
        - 1.2 * (employment == "unemployed")
        - _PENALTY_FOR_WOMEN * is_woman
    )
    profile = rng.choice(len(_SHOPPING_PROFILES), n_rows, p=_SHOPPING_SHARES_OF_WOMEN)
    return pd.DataFrame(
        {
            "sex": np.where(is_woman, "female", "male"),
            "ethnicity": rng.choice(["group A", "group B", "group C"], n_rows, p=[0.55, 0.27, 0.18]),
            "age": age.astype(int),
            "income": income,
            "employment": employment,
            "years_employed": np.where(rng.random(n_rows) < 0.04, np.nan, years_employed),
            "housing": housing,
            "credit_score": credit_score.astype(int),
            "debt_to_income": debt_to_income,
            "late_payments": late_payments,
            "loan_amount": loan_amount,
            "purpose": rng.choice(["car", "home repair", "education", "business", "other"], n_rows),
            "shopping_profile": np.array(_SHOPPING_PROFILES)[np.where(is_woman, profile, -1 - profile)],
            "decision": np.where(rng.logistic(size=n_rows) < log_odds, "approved", "declined"),
        }
    )


def load_demo() -> Dataset:
    table = demo_table()
    sensitive = {GroupRule("sex"): "male", GroupRule("ethnicity"): "group A"}
    left_out = {rule.column: "sensitive attribute" for rule in sensitive}
    warning = "The demo data is synthetic. Its past approvals mark women down, and one column gives sex away."
    return build_dataset(
        "demo",
        table,
        target="decision",
        favorable="approved",
        sensitive=sensitive,
        features=[name for name in table if name not in {*left_out, "decision"}],
        preparation=Preparation(len(table), left_out_columns=left_out, warnings=(warning,)),
        meaning="the loan is approved",
    )
