"""The RBF kernel, with γ = 1/p."""

import numpy as np

from orangecontrib.dementia.jobs import checkpoint

_BAND = 128


def rbf(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The kernel between the rows of two z-scored arrays. (scikit-learn's checks take longer than this does.)"""
    return _from_products(A @ B.T, _half_squares(A), _half_squares(B), A.shape[1])


def training_kernel(Z: np.ndarray, linear: bool) -> np.ndarray:
    """Between all rows, padded and in single precision, as the solver wants it.

    It is made a band at a time, in the processor's cache.
    """
    from orangecontrib.dementia.methods.solvers.lanes import aligned, padded

    (n, p), halves = Z.shape, _half_squares(Z)
    K = aligned((n, padded(n)), np.float32)
    for start in range(0, n, _BAND):
        checkpoint()
        end = min(start + _BAND, n)
        band = Z[start:end] @ Z[:end].T
        K[start:end, :end] = (
            band / p if linear else _from_products(band, halves[start:end], halves[:end], p, np.float32)
        )
        K[:start, start:end] = K[start:end, :start].T
    return K


def _half_squares(Z: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", Z, Z) / 2


def _from_products(
    products: np.ndarray, left: np.ndarray, right: np.ndarray, p: int, dtype: type = float
) -> np.ndarray:
    products -= left[:, None]
    products -= right
    return np.exp(exponents := np.multiply(products, 2 / p, dtype=dtype), out=exponents)


def expansion(Z: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a prediction needs, with their coefficients. The table's order would tell whose they are."""
    needed = np.flatnonzero(coefficients)
    needed = needed[np.argsort(Z[needed].sum(axis=1), kind="stable")]
    return Z[needed], coefficients[needed]
