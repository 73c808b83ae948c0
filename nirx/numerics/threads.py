"""Many small factorisations run faster on one BLAS thread, and far faster on a busy machine."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

SMALL_ROWS = 500


@cache
def controller() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def threads_for(n_rows: int) -> AbstractContextManager[object]:
    return controller().limit(limits=1, user_api="blas") if n_rows <= SMALL_ROWS else nullcontext()
