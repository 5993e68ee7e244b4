"""Running work: jobs, resuming, the cache, compiled kernels and output folders."""
