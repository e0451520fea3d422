"""Intervals and paired tests for means over queries. Queries of one group are resampled together."""

import numpy as np
from scipy import special

from retrieval.index import Floats, Rows

DRAWS = 1000
LEAST_GROUPS = 5
_AT_ONCE = 100


class Resampled:
    """`values` is queries x columns, with NaN where a value is undefined."""

    def __init__(self, values: Floats, groups: Rows) -> None:
        group = np.unique(groups, return_inverse=True)[1]
        self._sums = np.column_stack([np.bincount(group, column) for column in np.nan_to_num(values).T])
        self._counts = np.column_stack([np.bincount(group, column) for column in np.isfinite(values).T])

    def intervals(self) -> Floats:
        """Columns x 2: the 95% bootstrap interval of each mean. NaN where there are too few groups.

        The percentiles are moved outwards as Student's t asks for few groups (Hesterberg 2015).
        """
        size, random = len(self._sums), np.random.default_rng(0)
        is_defined = np.count_nonzero(self._counts, axis=0) >= LEAST_GROUPS
        sums, counts = self._sums[:, is_defined], self._counts[:, is_defined]
        means = []
        for _ in range(DRAWS // _AT_ONCE):
            drawn = random.integers(size, size=(_AT_ONCE, size)) + size * np.arange(_AT_ONCE)[:, None]
            times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)
            total = times @ counts
            means.append(times @ sums / np.where(total > 0, total, np.nan))
        ends = np.full((len(is_defined), 2), np.nan)
        if is_defined.any():
            tail = special.ndtr(special.stdtrit(size - 1, 0.025) * (size / (size - 1)) ** 0.5)
            ends[is_defined] = np.nanquantile(np.concatenate(means), [tail, 1 - tail], axis=0).T
        return ends

    def p_values(self) -> Floats:
        """For columns of differences: two-sided, from swapping the two sides within groups at random."""
        random = np.random.default_rng(1)
        observed = np.abs(self._sums.sum(axis=0)) - 1e-9
        as_large = np.ones(len(observed))
        for _ in range(DRAWS // _AT_ONCE):
            signs = random.integers(2, size=(_AT_ONCE, len(self._sums)), dtype=np.bool_) * 2.0 - 1
            as_large += (np.abs(signs @ self._sums) >= observed).sum(axis=0)
        return np.where(np.count_nonzero(self._counts, axis=0) > 1, as_large / (DRAWS + 1), np.nan)
