"""The RBF kernel, with γ = 1/p. Compiled, so import it where it is used."""

import numpy as np
from numba import njit


@njit(nogil=True, cache=True, fastmath={"contract", "nnan", "ninf", "nsz"})
def rbf_of_products(products: np.ndarray, rows: np.ndarray, columns: np.ndarray, p: int, out: np.ndarray) -> None:
    """exp(−‖x − x′‖² / p), from the products x·x′ and the squared lengths of the rows and the columns.

    exp(x) is taken as exp(x/256)²⁵⁶ with a Taylor series, which runs on vector registers: the C library's exp
    would be a third of SVM-RFE's time.
    """
    step = 1 / (256 * p)
    for i in range(len(rows)):
        for j in range(len(columns)):
            x = max(min((2 * products[i, j] - rows[i] - columns[j]) * step, 0.0), -0.25)
            value = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880)))
            value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * value)))))
            for _ in range(8):
                value *= value
            out[i, j] = value


def rbf(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The kernel between the rows of two z-scored arrays."""
    products = A @ B.T
    kernel = np.empty_like(products)
    rbf_of_products(products, np.einsum("ij,ij->i", A, A), np.einsum("ij,ij->i", B, B), A.shape[1], kernel)
    return kernel
