"""Guyon's criterion to first order: how far αᵀHα falls when a feature leaves the kernel, with α fixed.

A feature z scores (az)ᵀK(az) − (az²)ᵀKa. Only support vectors count and K is symmetric, so a fifth of K is enough.
BLAS would need that part copied out first, which takes as long as the sums. Compiled, so import it where it is used.
"""

import numpy as np

from orangecontrib.dementia.compiled import kernel
from orangecontrib.dementia.methods.solvers.lanes import LANES, load, spread, store


@kernel(allocates=False, fastmath={"contract"}, error_model="numpy")
def add_criterion(
    K: np.ndarray,
    Z: np.ndarray,
    size: int,
    a: np.ndarray,
    Ka: np.ndarray,
    rows: np.ndarray,
    az: np.ndarray,
    scores: np.ndarray,
) -> None:
    """For the first `size` columns of `Z`, which is `padded` as `scores` is.

    `rows` and `az` are room for a whole number and for `LANES` floats, for each row of `K` and four more.
    """
    count, zero = 0, spread(0)
    for t in range(len(a)):
        rows[count] = t
        count += a[t] != 0
    for extra in range(count, count + 4):  # Four rows of K go together, so that each az is loaded a quarter as often.
        rows[extra] = rows[0]
        store(az, extra, zero)
    for block in range(-(-size // LANES)):
        total = zero
        for i in range(count):
            z = load(Z[rows[i]], block)
            weighted = z * a[rows[i]]
            store(az, i, weighted)
            total = total - weighted * z * Ka[rows[i]]
        for i in range(0, count, 4):
            K0, K1, K2, K3 = K[rows[i]], K[rows[i + 1]], K[rows[i + 2]], K[rows[i + 3]]
            s0 = s1 = s2 = s3 = zero
            for k in range(i):
                each, t = load(az, k), rows[k]
                s0, s1, s2, s3 = s0 + each * K0[t], s1 + each * K1[t], s2 + each * K2[t], s3 + each * K3[t]
            s0, s1, s2, s3 = s0 + s0, s1 + s1, s2 + s2, s3 + s3
            for k in range(i, i + 4):
                each, t = load(az, k), rows[k]
                s0, s1, s2, s3 = s0 + each * K0[t], s1 + each * K1[t], s2 + each * K2[t], s3 + each * K3[t]
            total = total + (s0 * load(az, i) + s1 * load(az, i + 1)) + (s2 * load(az, i + 2) + s3 * load(az, i + 3))
        store(scores, block, load(scores, block) + total)
