"""The inverse of a covariance or information matrix, of which most uses need only a part."""

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from complexity.judgments import Floats


class Inverse:
    """Held as R, the inverse of the lower Cholesky factor, so that the whole is RᵀR. It overwrites `matrix`.

    >>> inverse = Inverse(np.array([[2.0, 1.0], [1.0, 1.0]]))
    >>> inverse.whole().round(9).tolist()
    [[1.0, -1.0], [-1.0, 2.0]]
    """

    def __init__(self, matrix: Floats) -> None:
        # Being symmetric, it is its own transpose, which has the order in memory that LAPACK works on in place.
        factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        self.half_log_determinant = float(np.log(np.diag(factor)).sum())
        """Of the matrix itself."""
        self._root: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]

    def diagonal(self) -> Floats:
        return np.asarray(np.vecdot(self._root.T, self._root.T))

    def times(self, vector: Floats) -> Floats:
        return self._root @ vector @ self._root

    def quadratic_forms(self, rows: Floats) -> Floats:
        """x @ inverse @ x for each row x."""
        halves = blas.dtrmm(1, self._root, rows.T, lower=True).T
        return np.asarray(np.vecdot(halves, halves))

    def whole(self) -> Floats:
        lower = lapack.dlauum(self._root, lower=True)[0]
        whole: Floats = lower + lower.T
        np.fill_diagonal(whole, np.diag(lower))
        return whole
