"""The model that a run ships: how it takes raw rows, and how it is saved and loaded."""
