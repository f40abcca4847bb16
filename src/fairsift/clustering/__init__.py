"""Which metrics move together, given observations of their counts. It trains no model."""
