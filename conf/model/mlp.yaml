_target_: sklearn.neural_network.MLPClassifier
hidden_layer_sizes: [15]
activation: relu
solver: adam
warm_start: true
