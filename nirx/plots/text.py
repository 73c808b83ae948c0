"""Names from users' files, made safe for titles, labels and legends."""

import re

from nirx.core.results import show

INVISIBLE = "\N{ZERO WIDTH SPACE}"
LONGEST_LABEL = 24


def literal(text: object) -> str:
    """Bokeh typesets what follows `$$`, `\\(` or `\\[` as TeX, unless something parts the two characters."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[(\[])", INVISIBLE, str(text))


def short(value: object, longest: int = LONGEST_LABEL) -> str:
    """A label for a legend or a tick. The middle goes, as similar names tend to differ at the end."""
    text = show(value)
    return literal(text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}")


def title_template(text: str) -> str:
    """HoloViews passes a title through `str.format`."""
    return literal(text).replace("{", "{{").replace("}", "}}")
