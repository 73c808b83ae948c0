"""Principal components, from the smaller of X'X and X X'."""

import numpy as np

from nirx.numerics.arrays import Array
from nirx.numerics.components import NOISE, Components


def leading(M: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric matrix and their vectors as rows; infinity and 0 past its rank."""
    from scipy.linalg import eigh

    found = min(count, len(M))
    wanted = (len(M) - found, len(M) - 1) if 4 * found < len(M) else None
    values, vectors = eigh(M, subset_by_index=wanted, driver="evr" if wanted else "evd", check_finite=False)
    found = min(found, int((values > NOISE * np.trace(M)).sum()))
    tt, V = np.full(count, np.inf), np.zeros((count, len(M)))
    tt[:found], V[:found] = values[::-1][:found], vectors.T[::-1][:found]
    return tt, V


def with_regression(tt: Array, V: Array, yx: Array) -> Components:
    """Make each loading's largest entry positive, and regress Y on the scores."""
    V = V * np.sign(np.take_along_axis(V, np.abs(V).argmax(axis=-1)[..., None], -1))
    return Components(V, V, V, V @ yx.mT / tt[..., None], tt)


def pca_tall(xx: Array, yx: Array, count: int) -> Components:
    """For a stack of centred X'X and Y'X."""
    tt, V = map(np.array, zip(*(leading(matrix, count) for matrix in xx)))
    return with_regression(tt, V, yx)


def pca_wide(X: Array, yx: Array, count: int) -> Components:
    """For centred X with fewer rows than channels."""
    tt, U = leading(X @ X.T, count)
    return with_regression(tt, U @ X / np.sqrt(tt)[:, None], yx)


def rotated(X: Array) -> Array:
    """Wide, centred X on its singular vectors: no more columns than rows, and the same distances."""
    tt, U = leading(X @ X.T, len(X))
    kept = np.isfinite(tt)
    return U[kept].T * np.sqrt(tt[kept])
