"""The RBF kernel, with γ = 1/p."""

import numpy as np


def rbf(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The kernel between the rows of two z-scored arrays. (scikit-learn's checks take longer than this does.)"""
    kernel = A @ B.T
    kernel -= np.einsum("ij,ij->i", A, A)[:, None] / 2
    kernel -= np.einsum("ij,ij->i", B, B) / 2
    kernel *= 2 / A.shape[1]
    return np.exp(kernel, out=kernel)
