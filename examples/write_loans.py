"""Write loans.csv, which the manual's examples read. It is synthetic, and its past approvals mark women down."""

import numpy as np

from fairsift.data.demo import demo_table

table = demo_table(4000)
# An old scorecard, which takes points off for how people shop. That tells their sex.
score = table["credit_score"] - 45 * table["shopping_profile"].isin(["fashion", "family"])
table.assign(score=score, guess=np.where(score > 640, "approved", "declined")).to_csv("loans.csv", index=False)
