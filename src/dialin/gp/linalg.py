"""LAPACK without SciPy's checks, which cost more than the sums themselves at these sizes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]


def cholesky(matrix: Array) -> Array:
    """The lower factor. Where round-off has made the matrix indefinite, its diagonal grows as needed."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=True)
    jitter = 1e-12
    while failed:
        if not jitter < 1e3:
            raise np.linalg.LinAlgError("The covariance is not finite.")
        lift = jitter * max(np.diagonal(matrix).max(), 1e-6)
        factor, failed = lapack.dpotrf(matrix + lift * np.eye(len(matrix)), lower=True, clean=True)
        jitter *= 30
    return np.asarray(factor)


def whiten(factor: Array, values: Array) -> Array:
    """L⁻¹ values."""
    if not values.size:
        return values
    if values.ndim == 1:
        return np.asarray(blas.dtrsv(factor, values, lower=True))
    return np.asarray(blas.dtrsm(1.0, factor, values.T, side=1, lower=True, trans_a=True).T)


def solve(factor: Array, values: Array) -> Array:
    """(L Lᵀ)⁻¹ values."""
    return np.asarray(lapack.dpotrs(factor, values, lower=True)[0]) if values.size else values


def inverse_factor(factor: Array) -> Array:
    return np.asarray(lapack.dtrtri(factor, lower=True)[0]) if factor.size else factor


def add_diagonal(matrix: Array, values: Array | float) -> Array:
    """In place."""
    np.einsum("ii->i", matrix)[:] += values
    return matrix


def column_squares(matrix: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", matrix, matrix))


def squared_distances(a: Array, b: Array) -> Array:
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((len(b), b.shape[1] + 2))
    left[:, 2:], left[:, 0] = -2 * a, column_squares(a.T)
    right[:, 2:], right[:, 1] = b, column_squares(b.T)
    squares = left @ right.T
    return np.asarray(np.abs(squares, out=squares))


_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []


def _hand_over() -> None:
    """threadpoolctl lets only the thread that last set OpenBLAS's limit set it, until a `with` block ends."""
    with _controller().limit():
        pass


@contextmanager
def one_thread() -> Iterator[None]:
    """BLAS threads fight each other on a busy machine, and change the last digits of a result."""
    with _lock:
        _limits.append(None if _limits else _controller().limit(limits=1, user_api="blas"))
        if len(_limits) == 1:
            _hand_over()
    try:
        yield
    finally:
        with _lock:
            if (first := _limits.pop()) is not None:
                first.restore_original_limits()
                _hand_over()
