name: dask
n_jobs: null # workers in the local cluster; null is one a core
address: null # a running scheduler, such as tcp://127.0.0.1:8786
