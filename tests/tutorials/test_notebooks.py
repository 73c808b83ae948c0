"""What the stored notebooks hold. nbval runs them, and conftest.py adds their solutions to that run."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

FOLDER = Path(__file__).parents[2] / "tutorials"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
OF_ONE_RUN = re.compile(r"/(home|Users|tmp|work|var)/|site-packages|[A-Z]:\\|\d+%\||\d\d:\d\d:\d\d| at 0x")


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def cells(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def code_of(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def prose_of(cells):
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_is_small(path):
    assert path.stat().st_size < 500_000


def test_is_in_the_index(path):
    assert f"]({path.name})" in (FOLDER / "README.md").read_text(encoding="utf-8")


def test_links_lead_somewhere(cells):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose_of(cells))
    assert [link for link in links if not (FOLDER / link).exists()] == []


def test_was_run_in_order_except_for_live_cells(cells):
    live = [cell for cell in code_of(cells) if "live" in cell.metadata.get("tags", [])]
    counts = [cell.execution_count for cell in code_of(cells) if cell not in live]
    assert counts == list(range(1, len(counts) + 1)), "Run tutorials/refresh.py"
    assert not any(cell.outputs for cell in live)


def test_outputs_are_pictures_and_text_with_nothing_of_one_run(cells):
    outputs = [output for cell in code_of(cells) for output in cell.outputs]
    assert [one for one in outputs if one.output_type == "error" or one.get("name") == "stderr"] == []
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert "image/png" in kinds
    assert kinds <= {"image/png", "text/plain", "text/html", "text/markdown"}
    for output in outputs:
        texts = [text for kind, text in output.get("data", {}).items() if kind != "image/png"]
        text = "\n".join([output.get("text", ""), *texts])
        assert not OF_ONE_RUN.search(text)
        assert "<script" not in text


def test_checked_cells_have_results(cells):
    checked = [cell for cell in code_of(cells) if "# NBVAL_CHECK_OUTPUT" in cell.source]
    assert checked
    assert all(cell.outputs for cell in checked)


def test_has_the_parts_of_a_lesson(path, cells):
    prose = prose_of(cells)
    assert "**Objectives**" in prose
    if "assignment" not in path.name:
        assert "## Summary" in prose
        assert len(re.findall(r"<details>\s*<summary>[^<]*</summary>\n\n```python\n", prose)) >= 2


def test_prose_agrees_with_the_outputs(cells, wrong_numbers):
    assert wrong_numbers(cells) == []


@pytest.mark.parametrize(
    ("prose", "wrong"),
    [
        ("It is **0.76** for **98%** of **1,200**, down from 2.0, at 930 nm, with `x=0.3`.", []),
        ("It is **0.75**, not 0.9.", ["0.75", "0.9"]),
        ("It is **-0.76** for 97%.", ["-0.76", "97%"]),
        ("It is **2.0** for **54**.", ["2.0", "54"]),
        ("It is 7.7.", ["7.7"]),
    ],
)
def test_wrong_numbers_are_found(prose, wrong, wrong_numbers):
    def printing(text, source="# NBVAL_CHECK_OUTPUT"):
        return new_code_cell(source, outputs=[new_output("stream", text=text)])

    earlier = [printing("2.031"), printing("7.7", "unchecked"), new_markdown_cell("Then:")]
    assert wrong_numbers([*earlier, printing("0.7596 0.9815 1200"), new_markdown_cell(prose)]) == wrong
