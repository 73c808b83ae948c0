"""Making one instrument's spectra look like another's."""

from nirx.transfer.standards import Transfer, learn

__all__ = ["Transfer", "learn"]
