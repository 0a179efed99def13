"""Files and pipes to and from Arrow batches. The only place that knows foreign layouts."""
