"""Ordinary photos: finding faces, their landmarks, and the features that tell people apart."""
