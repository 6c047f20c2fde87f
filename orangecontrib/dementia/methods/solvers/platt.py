"""The fit of Platt's sigmoid. Compiled, so import it where it is used.

Every SVM of a study needs one. As NumPy calls it took half as long as the SVM's 41 fits, and held the GIL.
"""

import math

import numpy as np

from orangecontrib.dementia.compiled import kernel


@kernel(allocates=False, error_model="numpy")
def fit_sigmoid(values: np.ndarray, targets: np.ndarray, prior: float, shifts: bool) -> tuple[float, float]:
    """The slope and shift with the least log loss, by Newton's steps that are halved until they help.

    The log odds are slope × value + shift + `prior`. Unless it `shifts`, the shift is 0.
    """
    slope = shift = slope_step = shift_step = 0.0
    least = math.inf
    for _ in range(200):
        loss = slope_pull = shift_pull = mixed = 0.0
        slope_curve = shift_curve = 1e-9
        for t in range(len(values)):
            value = values[t]
            odds = (slope + slope_step) * value + shift + shift_step + prior
            rarer = math.exp(-abs(odds))
            loss += math.log1p(rarer) + odds * ((odds > 0) - targets[t])
            error, weight = targets[t] - (1.0 if odds > 0 else rarer) / (1 + rarer), rarer / ((1 + rarer) * (1 + rarer))
            slope_pull += error * value
            slope_curve += weight * value * value
            shift_pull += error * shifts
            shift_curve += weight
            mixed += weight * value * shifts
        if loss > least + 1e-9:
            slope_step, shift_step = slope_step / 2, shift_step / 2
            continue
        slope, shift = slope + slope_step, shift + shift_step
        if least - loss < 1e-4:
            break
        least, determinant = loss, slope_curve * shift_curve - mixed * mixed
        slope_step = (shift_curve * slope_pull - mixed * shift_pull) / determinant
        shift_step = (slope_curve * shift_pull - mixed * slope_pull) / determinant
    return slope, shift
