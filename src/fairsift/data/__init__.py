"""Reading tables, the built-in data sets, and turning columns into labels, groups and features."""
