"""Names for the kinds of array that the numerics pass around."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import dask.array

type Array = NDArray[Any]
type MaybeLazy = Array | dask.array.Array


def read_only(array: Array) -> Array:
    """A view for code that must not change it."""
    view = array.view()
    view.flags.writeable = False
    return view
