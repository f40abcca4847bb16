"""From a DataFrame to a saved fair model. Put your own table and column names at the top."""

import joblib
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import fairsift
from fairsift.data.demo import demo_table
from fairsift.mitigation import FairThresholds
from fairsift.models import with_encoding

table = demo_table()  # synthetic loan applications
target, favorable, sensitive = "decision", "approved", "sex"
features = [name for name in table if name not in (target, sensitive, "ethnicity")]

train, test = train_test_split(table, test_size=0.3, random_state=0)
model = with_encoding(LogisticRegression()).fit(train[features], train[target])

# Is it unfair, and to whom?
on_test = {"sensitive_features": test[sensitive], "pos_label": favorable}
before = fairsift.audit(test[target], model.predict(test[features]), **on_test)
print(before.verdict)
before.to_html("audit.html")

# Which few metrics carry the information, and what drives the gap?
chosen = fairsift.select(
    LogisticRegression(), train[features], train[target], sensitive_features=train[sensitive], pos_label=favorable
)
print(chosen.verdict)
print(fairsift.explain(model, test[features], **on_test).verdict)

# Close the gap, and check on rows that the fitting never saw.
fair = FairThresholds(LogisticRegression(), {"statistical_parity_difference": (-0.02, 0.02)}, pos_label=favorable)
fair.fit(train[features], train[target], sensitive_features=train[sensitive])
after = fairsift.audit(test[target], fair.predict(test[features], sensitive_features=test[sensitive]), **on_test)
print(after.groups[["group", "selection_rate", "accuracy"]])

joblib.dump(fair, "fair_model.joblib")
