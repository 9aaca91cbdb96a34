"""Cross-validation: folds, parameter search and the measures of a recognizer."""
