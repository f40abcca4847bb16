"""From a DataFrame to a report and a saved fair model. Put your own table and column names at the top."""

import joblib
from sklearn.linear_model import LogisticRegression

import fairsift
from fairsift.data.demo import demo_table

table = demo_table()  # synthetic loan applications
target, favorable, sensitive = "decision", "approved", "sex"
features = [name for name in table if name not in (target, sensitive, "ethnicity")]

report = fairsift.run(
    LogisticRegression(), table[features], table[target], sensitive_features=table[sensitive], pos_label=favorable
)
for question, answer in report.verdicts.items():
    print(f"{question}: {answer}\n")
report.to_html("report.html")

# The recommended model, or else the plain one. It needs no one's group to decide.
joblib.dump(report.model, "fair_model.joblib")
