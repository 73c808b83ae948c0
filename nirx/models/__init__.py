"""Models: how they are fitted and cross-validated, and what they say about new spectra."""
