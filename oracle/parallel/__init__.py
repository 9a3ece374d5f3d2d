"""Where games run: threads, processes or a Dask cluster."""
