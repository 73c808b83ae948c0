"""Reports: single HTML files that need no network, run no script, and print on A4."""
