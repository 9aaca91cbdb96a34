"""Subspace face recognition: Eigenfaces, Fisherfaces and a one-vs-one SVM."""
