"""Choosing rows: splits, folds, averaging and exclusion."""
