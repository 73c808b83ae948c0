"""Names for the kinds of array that the numerics pass around."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
