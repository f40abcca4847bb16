name: thresholds
constraints: null # null bounds the representatives of the clusters that breach the tolerance
objective: accuracy # or balanced_accuracy
