"""Size limits. Each is far above real use, and input past it is refused before any long work."""

MAX_GROUPS = 1_000  # in one sensitive attribute
MAX_INTERSECTIONS = 5_000  # combinations of groups that occur
MAX_ATTRIBUTES = 12
MAX_TALLY_ENTRIES = 200_000  # combinations of labels and groups, as spelled, in a streamed file
MAX_COLUMNS = 5_000  # in a table
MAX_ENCODED_COLUMNS = 20_000  # after one-hot encoding

# These two are not refusals. The rarer categories of a feature are encoded alike,
# and selection observes only the largest groups.
MAX_CATEGORIES = 100
MAX_OBSERVED_GROUPS = 50
