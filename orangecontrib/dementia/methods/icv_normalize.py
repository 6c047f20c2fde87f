"""ICV Normalize: take head size out of the volumes."""

from typing import Self

import numpy as np

from orangecontrib.dementia.errors import DementiaError
from orangecontrib.dementia.methods.protocol import Context, Step
from orangecontrib.dementia.methods.scaling import ZScore


class ICVNormalize(Step):
    """`method` is "divide", as in the MRI paper, or "regress", which subtracts the regression on ICV."""

    def __init__(self, method: str = "divide") -> None:
        self.method = method

    def label(self) -> str:
        return "ICV" if self.method == "divide" else "ICV (regression)"

    def describe(self) -> str:
        if self.method == "divide":
            return "Volumes were divided by the estimated total intracranial volume."
        return "The linear regression on the estimated total intracranial volume was subtracted from each volume."

    def columns(self) -> tuple[str, ...]:
        return ("icv",)

    def fit(self, X: np.ndarray, y: np.ndarray | None = None, context: Context | None = None) -> Self:
        if self.method not in ("divide", "regress"):
            raise DementiaError(f"ICV Normalize's method must be 'divide' or 'regress', not {self.method!r}.")
        assert context is not None
        if not context.volumes.any():
            raise DementiaError("ICV Normalize changes volumes only, and none of the features is a volume.")
        icv = context.columns["icv"][:, None]
        self.volumes_ = context.volumes
        self.icv_ = ZScore.of(icv)
        #: The change in each volume for one SD of head size.
        self.slopes_ = (self.icv_(icv).T @ X)[0] / len(X) * self.volumes_
        return self

    def transform(self, X: np.ndarray, context: Context | None = None) -> np.ndarray:
        assert context is not None
        icv = context.columns["icv"][:, None]
        if self.method == "divide":
            return np.divide(X, icv, out=X.astype(float), where=self.volumes_)
        return X - self.icv_(icv) * self.slopes_
