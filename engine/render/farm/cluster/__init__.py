"""One frame on a Dask cluster."""
