"""What the estimators share: the solver plan, moments, spectra, spans, galleries and Dask."""
