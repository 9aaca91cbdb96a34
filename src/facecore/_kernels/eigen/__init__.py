"""Symmetric eigenproblems and the Cholesky factor."""
