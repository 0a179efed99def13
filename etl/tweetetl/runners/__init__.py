"""Apply stages to batches of rows: on this machine's threads or processes, or on a Dask cluster."""

# Forking is safe only where we own the process, so only the command line turns this on.
may_fork = False
