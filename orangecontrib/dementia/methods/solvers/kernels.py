"""The RBF kernel, with γ = 1/p."""

import numpy as np

from orangecontrib.dementia.jobs import checkpoint

_BAND = 128


def rbf(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The kernel between the rows of two z-scored arrays. (scikit-learn's checks take longer than this does.)"""
    return np.exp(exponents := _lifted(A, left=True) @ _lifted(B).T, out=exponents)


def training_kernel(Z: np.ndarray, linear: bool) -> np.ndarray:
    """Between all rows, padded and in single precision, as the solver wants it.

    It is made a band at a time, in the processor's cache.
    """
    from orangecontrib.dementia.methods.solvers.lanes import aligned, padded

    left, right = (Z / Z.shape[1], Z) if linear else (_lifted(Z, left=True), _lifted(Z))
    K = aligned((len(Z), padded(len(Z))), np.float32)
    for start in range(0, len(Z), _BAND):
        checkpoint()
        end = min(start + _BAND, len(Z))
        band = (left[start:end] @ right[:end].T).astype(np.float32)
        K[start:end, :end] = band if linear else np.exp(band, out=band)
        K[:start, start:end] = band[:, :start].T
    return K


def _lifted(Z: np.ndarray, left: bool = False) -> np.ndarray:
    """With two more columns, so that a left row's product with a right one is −‖x − x′‖² / p."""
    lifted = np.ones((len(Z), Z.shape[1] + 2))
    lifted[:, :-2], lifted[:, -1 - left] = Z, np.einsum("ij,ij->i", Z, Z) / -2
    return np.multiply(lifted, 2 / Z.shape[1], out=lifted) if left else lifted


def expansion(Z: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a prediction needs, with their coefficients. The table's order would tell whose they are."""
    needed = np.flatnonzero(coefficients)
    needed = needed[np.argsort(Z[needed].sum(axis=1), kind="stable")]
    return Z[needed], coefficients[needed]
