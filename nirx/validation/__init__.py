"""Evidence about spectra and models: diagnostics, tests and control charts."""
