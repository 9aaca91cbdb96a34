"""Exact nearest-template search."""
