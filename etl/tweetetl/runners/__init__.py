"""Apply stages to batches: on threads on one machine, or on Dask across many."""
