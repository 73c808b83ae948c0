"""One reader for each maker's format: `read(path, options)` gives a list of `Scans`."""
