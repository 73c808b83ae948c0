"""Reading and writing spectra. `docs/formats.md` describes each format."""

from nirx.io.paths import files_in
from nirx.io.reading import read
from nirx.io.scans import SIZE_LIMIT
from nirx.io.tables.plain import read_table, write_table
from nirx.io.writing import write

__all__ = ["SIZE_LIMIT", "files_in", "read", "read_table", "write", "write_table"]
