"""The data model: axes, metadata, errors, and what a step is."""
