"""The public data sets of the two studies: where they come from, and how they are prepared."""
