"""Size limits. Each is far above real use, and input past it is refused before any long work."""

MAX_GROUPS = 1_000  # in one sensitive attribute
MAX_INTERSECTIONS = 5_000  # combinations of groups that occur
MAX_ATTRIBUTES = 12
MAX_COLUMNS = 5_000  # in a table
MAX_ENCODED_COLUMNS = 20_000  # after one-hot encoding
# Not a refusal: the rarer categories of a feature share one column.
MAX_CATEGORIES = 100
