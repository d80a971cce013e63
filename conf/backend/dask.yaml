name: dask
address: null  # a local cluster
