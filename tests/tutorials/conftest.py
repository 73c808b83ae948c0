"""Checks on the course. `pytest tutorials tests/tutorials` runs them all.

The conventions, of which 01_first_calibration.ipynb is the example:

- A solution is a Python block and an answer inside `<details>` in a Markdown cell. It runs in the kernel in
  which nbval is running the notebook, at its place among the cells, so no notebook runs twice.
- A cell that prints results is marked `# NBVAL_CHECK_OUTPUT`, and draws nothing.
- A number in bold is a rounding of one that the marked cells just above print, or in a solution, of one that
  it prints. Any other decimal or percentage is printed by some marked cell, or is in the code.
  Backticks and formulas are exempt.
- A cell with a slider or an app has the tag `live`, and no stored output. If it calls `pn.interact`, each
  control is moved to both ends.
"""

import re
from collections import defaultdict

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell

MARK = "# NBVAL_CHECK_OUTPUT"
SOLUTION = re.compile(r"<details>.*?</details>", re.DOTALL)
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)
NOT_PROSE = re.compile(r"```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\]\([^)]*\)|(?m:^#[^\n]*)", re.DOTALL)
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(%?)")
LEVELS = "95 99 100"  # of intervals and limits
MOVE_CONTROLS = """
for _control in _.select(pn.widgets.Widget):
    _ends = _control.values if hasattr(_control, "values") else [_control.start, _control.end]
    _control.value = _ends[0]
    _control.value = _ends[-1]
"""


def numbers(text):
    return NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text).replace("−", "-"))


def printed(outputs):
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)


def results(cell):
    return printed(cell.outputs) if cell.cell_type == "code" and MARK in cell.source else ""


def is_rounding(number, percent, text):
    """Prose may say "0.3 too low" for -0.3, and 98% for 0.98."""
    tolerance = 0.5000001 * 10 ** -len(number.partition(".")[2])
    values = [float(value) for value, _ in numbers(text)]
    values += [100 * value for value in values if percent]
    return any(abs(either - float(number)) <= tolerance for value in values for either in (value, abs(value)))


def unsupported(markdown, near, cells):
    """The numbers in this prose that nothing prints."""
    prose = NOT_PROSE.sub(" ", markdown)
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    anywhere = "\n".join([LEVELS, near, *code, *CODE.findall(markdown), *map(results, cells)])
    bold = numbers(" ".join(re.findall(r"\*\*([-−]?[\d.,]+%?)\*\*", prose)))
    others = [(number, percent) for number, percent in numbers(prose) if percent or "." in number]
    wrong = [pair for pair in bold if not is_rounding(*pair, near)]
    wrong += [pair for pair in others if not is_rounding(*pair, anywhere)]
    return sorted({"".join(pair) for pair in wrong})


@pytest.fixture
def wrong_numbers():
    """Finds them in a notebook's prose. A solution's own are checked when it runs."""

    def find(cells):
        wrong, near, after_prose = [], "", True
        for cell in cells:
            if cell.cell_type == "code":
                near = ("" if after_prose else near + "\n") + results(cell)
            else:
                code = "".join(f"```python\n{block}```" for block in CODE.findall(cell.source))
                wrong += unsupported(SOLUTION.sub("", cell.source) + code, near, cells)
            after_prose = cell.cell_type != "code"
        return wrong

    return find


class Solution(IPyNbCell):
    answer = ""

    def runtest(self):
        super().runtest()
        output = printed(self.test_outputs)
        if wrong := unsupported(self.answer, output, self.parent.nb.cells):
            self.raise_cell_error(f"The answer says {wrong}, but the solution prints:\n{output}")


def extra_items(item):
    """What follows this code cell: a turn of its controls, and the solutions before the next code cell."""

    def make(kind, name, source):
        cell, options = new_code_cell(source), defaultdict(bool)
        return kind.from_parent(item.parent, name=name, cell_num=item.cell_num, cell=cell, options=options)

    if "pn.interact(" in item.cell.source:
        yield make(IPyNbCell, f"Controls of {item.name}", MOVE_CONTROLS)
    cells, texts = item.parent.nb.cells, []
    for cell in cells[cells.index(item.cell) + 1 :]:
        if cell.cell_type == "code":
            break
        texts += SOLUTION.findall(cell.source)
    for number, text in enumerate(texts, start=1):
        solution = make(Solution, f"Solution {number} after {item.name}", "\n".join(CODE.findall(text)))
        solution.answer = text
        yield solution


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = [
        each for item in items for each in (item, *(extra_items(item) if type(item) is IPyNbCell else ()))
    ]
