"""Names for the kinds of array that the numerics pass around."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import dask.array

type Array = NDArray[Any]
type Lazy = dask.array.Array
type MaybeLazy = Array | Lazy


def read_only(array: Array) -> Array:
    """A view for code that must not change it."""
    view = array.view()
    view.flags.writeable = False
    return view
