_target_: sklearn.svm.SVC
kernel: rbf
gamma: auto
cache_size: 1000 # in MB; it changes the speed, not the model
