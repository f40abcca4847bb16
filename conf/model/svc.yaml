_target_: sklearn.svm.SVC
kernel: rbf
gamma: auto
