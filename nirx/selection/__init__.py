"""Searches: for bands, for pretreatments, and for the best model."""
