"""JCAMP-DX: labelled records of text, with the numbers in any of five forms.

McDonald and Wilks, Applied Spectroscopy 42 (1988) 151, define them. In the compressed forms a letter
stands for the sign and first digit of a value (SQZ), a difference (DIF) or a repeat count (DUP).
"""

import math
import re
from pathlib import Path

import numpy as np

from nirx.core.errors import NirxError
from nirx.io.content import read_text
from nirx.io.labels import signal_in, unit_in, year_first_time
from nirx.io.scans import Options, Scans, check_size, choose, damaged
from nirx.numerics.arrays import Array

SQZ = {letter: str(digit) for digit, letter in enumerate("ihgfedcba@ABCDEFGHI", start=-9)}
DIF = {letter: str(digit) for digit, letter in enumerate("rqponmlkj%JKLMNOPQR", start=-9)}
DUP = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", start=1)}
PLAIN_TOKEN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[Ee][+-]?\d+)?|[^\s,;]")
COMPRESSED_TOKEN = re.compile(r"[@%A-Za-s+-][\d.]*|[\d.]+|[^\s,;]")
MOST_POINTS = 2_000_000  # beyond one for each character, which only repeat counts can give

type Block = dict[str, str]


def read(path: Path, options: Options) -> list[Scans]:
    text = read_text(path, options.encoding)
    blocks = [block for block in split_blocks(text) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise NirxError(
            "It has no ##XYDATA or ##XYPOINTS, as with peak tables and NTUPLES. Export the full spectrum."
        )
    if options.block is not None:
        blocks = [choose("block", options.block, {str(n): block for n, block in enumerate(blocks, start=1)})]
    n_points = sum(abs(number(block, "NPOINTS")) for block in blocks)
    if not n_points <= MOST_POINTS + len(text):
        raise damaged(f"it claims {n_points:g} points in {len(text)} characters")
    check_size(8 * n_points)
    return [scans(block, titled=len(blocks) > 1) for block in blocks]


def split_blocks(text: str) -> list[Block]:
    """A block runs from ##TITLE to ##END, and a link block holds others."""
    finished: list[Block] = []
    unfinished: list[Block] = []
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text.partition("\x1a")[0]))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE" or not (unfinished or finished):
            unfinished.append({})
        if label == "END" and unfinished:
            finished.append(unfinished.pop())
        elif unfinished:
            if label in ("XYDATA", "XYPOINTS") and label in unfinished[-1]:
                raise damaged("a block has two tables of data")
            unfinished[-1][label] = value.strip()
    if unfinished:
        raise damaged("a block has no ##END")
    return finished


def number(block: Block, label: str, default: float | None = None) -> float:
    if not block.get(label) and default is not None:
        return default
    try:
        return float(block[label].replace(",", "."))
    except (KeyError, ValueError):
        raise damaged(f"##{label} is missing or is not a number") from None


def scans(block: Block, titled: bool) -> Scans:
    count = int(number(block, "NPOINTS"))
    form, _, table = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    form = form.replace(" ", "").upper()
    if form.startswith("(X++(Y..Y))"):
        y = ordinates(table, count)
        x = np.linspace(number(block, "FIRSTX"), number(block, "LASTX"), len(y))
    elif form.startswith(("(XY..XY)", "(XY)")):
        x, y = pairs(table)
        x = x * number(block, "XFACTOR", 1.0)
    else:
        raise NirxError(f"Its data has the form {form[:20]!r}. Export it as (X++(Y..Y)) or (XY..XY).")
    if len(y) != count:
        raise damaged(f"##NPOINTS is {count}, but there are {len(y)} points")
    date = block.get("LONGDATE") or f"{block.get('DATE', '')} {block.get('TIME', '')}"
    columns = {"instrument": block.get("SPECTROMETERDATASYSTEM"), "time": year_first_time(date)}
    if titled:
        columns["sample"] = " ".join(block.get("TITLE", "").split())
    unit, signal = unit_in(block.get("XUNITS", "")), signal_in(block.get("YUNITS", ""))
    return Scans(y * number(block, "YFACTOR", 1.0), x, unit, signal, columns)


def pairs(table: str) -> tuple[Array, Array]:
    numbers = np.array([plain_value(token) for token in PLAIN_TOKEN.findall(table)])
    if len(numbers) % 2:
        raise damaged("an x has no y")
    return numbers[0::2], numbers[1::2]


def plain_value(token: str) -> float:
    try:
        return math.nan if token == "?" else float(token)
    except ValueError:
        raise damaged(f"{token[:20]!r} is among its numbers") from None


def ordinates(table: str, count: int) -> Array:
    """The y values of an (X++(Y..Y)) table.

    >>> ordinates("1 A0KT%U\\n6 A4b", 7).tolist()
    [10.0, 12.0, 14.0, 14.0, 14.0, 14.0, -2.0]
    """
    # E and e are exponents in plain numbers, but SQZ digits in compressed ones.
    compressed = re.search(r"[@%A-DF-Za-df-s]|(?<![\d.])[Ee]", table) is not None
    values = decoded(table, COMPRESSED_TOKEN if compressed else PLAIN_TOKEN, count)
    if not compressed and len(values) != count and re.search("[Ee]", table) and "." not in table:
        values = decoded(table, COMPRESSED_TOKEN, count)  # every value happens to start with a 5
    return np.array(values)


def decoded(table: str, token_pattern: re.Pattern[str], count: int) -> list[float]:
    values: list[float] = []
    expects_check = False
    for line in table.split("\n"):
        tokens = token_pattern.findall(line)[1:]  # the first is x
        if not tokens:
            continue
        new, ends_in_difference = line_values(tokens, room=count + 1 - len(values))
        if expects_check:  # after a difference, the next line repeats the last value
            is_final_zero = len(values) == count and new == [0]  # some programs close the table so
            if not (math.isclose(new[0], values[-1], rel_tol=1e-9, abs_tol=1e-9) or is_final_zero):
                raise damaged(f"the check value fails on the line {line.strip()[:20]!r}")
            del new[0]
        values += new
        expects_check = ends_in_difference
    return values


def line_values(tokens: list[str], room: int) -> tuple[list[float], bool]:
    values: list[float] = []
    difference = None
    for token in tokens:
        letter, digits = token[0], token[1:]
        if not values and (letter in DIF or letter in DUP):
            raise damaged(f"a line starts with the difference or repeat count {token[:20]!r}")
        if letter in DUP:
            repeats = plain_value(DUP[letter] + digits) - 1  # the count includes the one already there
            if len(values) + repeats > room:
                raise damaged("a repeat count goes past ##NPOINTS")
            last = values[-1]
            values += [last + (difference or 0) * step for step in range(1, int(repeats) + 1)]
        elif letter in DIF:
            difference = plain_value(DIF[letter] + digits)
            values.append(values[-1] + difference)
        else:
            difference = None
            values.append(plain_value(SQZ.get(letter, letter) + digits))
    return values, difference is not None
