"""What every kernel stands on: the thread pool, matrix views, the instruction set and BLAS."""
