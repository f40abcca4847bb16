# Your own file. docs/data.md explains each key.
path: null
target: null
favorable: null
unfavorable: null
sensitive: null
reference: null
drop: null
categorical: null
bins: null
weight: null
keep_sensitive: false

# fairsift audit
prediction: null
score: null
threshold: null
