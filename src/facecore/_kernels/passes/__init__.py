"""Single passes over a matrix: means, spreads, conversion and signs."""
