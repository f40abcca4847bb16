"""The whole job, from rows and a model to a report."""
