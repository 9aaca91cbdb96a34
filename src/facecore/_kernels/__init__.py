"""The compiled kernels, built from src/_kernels: arrays in, arrays out, no policy."""
