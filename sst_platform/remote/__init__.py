"""Slices granules on remote workers: a Dask cluster, Coiled or AWS Lambda."""
