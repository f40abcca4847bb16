name: local
n_jobs: null # null uses every core when the work is long enough to gain
