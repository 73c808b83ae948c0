"""Run notebooks and store their outputs, with plots as pictures, for readers who have no kernel.

python tutorials/refresh.py          every notebook
python tutorials/refresh.py 01 07    those whose names start so
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent
LIVE = "live"  # the tag of cells with sliders and apps: their output is large, and dead without a kernel
SETTINGS = {"NIRX_PLOTS": "static", "TQDM_DISABLE": "1"}
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def refresh(path: Path) -> None:
    """If a cell fails, the file stays as it was."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True, skip_cells_with_tag=LIVE
    )
    client.execute(cwd=path.parent, env=os.environ | SETTINGS)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            # xarray's HTML has random ids, and a style sheet that GitHub drops. Its plain text stays.
            if "xr-wrap" in output.get("data", {}).get("text/html", ""):
                del output.data["text/html"]
    notebook.metadata = METADATA
    nbformat.write(notebook, path)


def notebooks(names: list[str]) -> list[Path]:
    paths = []
    for name in names or [""]:
        if not (found := sorted(FOLDER.glob(f"{Path(name).stem}*.ipynb"))):
            sys.exit(f"No notebook's name starts with {name!r}. Give its number, such as 01.")
        paths += found
    return paths


if __name__ == "__main__":
    for path in notebooks(sys.argv[1:]):
        refresh(path)
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")
