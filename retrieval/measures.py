"""Retrieval measures for each query, as trec_eval and Manning, Raghavan and Schütze (2008) define them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from retrieval.index import Floats, Rows

RECALL_LEVELS = np.arange(11) / 10
FALSE_POSITIVE_RATES = np.arange(101) / 100

Measures = dict[str, Floats]


@dataclass(frozen=True)
class Rankings:
    """The rankings of several queries. An image that was not ranked is a miss, or else a true negative."""

    hits: NDArray[np.bool_]
    """Queries x ranks: whether the image there is relevant. False past the end of a ranking."""
    ranked: Rows
    """The length of each ranking."""
    relevant: Rows
    """How many images are relevant, ranked or not."""
    irrelevant: Rows

    @cached_property
    def _places(self) -> tuple[Rows, Rows, Rows]:
        """For each relevant hit: its query, its rank, and its number among that query's relevant hits."""
        queries, columns = np.divmod(np.flatnonzero(self.hits), max(1, self.hits.shape[1]))
        starts = np.searchsorted(queries, np.arange(len(self.hits)))
        return queries, columns + 1, np.arange(1, len(queries) + 1) - starts[queries]

    @cached_property
    def _found(self) -> Floats:
        return self._sum(None)

    def _sum(self, of_hits: Floats | NDArray[np.bool_] | None) -> Floats:
        return np.bincount(self._places[0], of_hits, len(self.hits)).astype(np.float64)

    def measures(self, k: int) -> Measures:
        """The `within_top_k` forms take R to be the number of relevant images among the first k.

        >>> one = Rankings(np.array([[True, False, True]]), *np.array([[3], [4], [6]]))
        >>> [round(float(one.measures(3)[name][0]), 3) for name in ("map", "map_within_top_k", "r_precision")]
        [0.417, 0.833, 0.5]
        """
        queries, ranks, numbers = self._places
        precisions, is_early = numbers / ranks, ranks <= k
        early, early_precisions = self._sum(is_early), self._sum(precisions * is_early)
        return self._assembled(
            k,
            precisions=self._sum(precisions),
            early_precisions=early_precisions,
            at_one=self._sum(ranks == 1),
            at_k=early,
            at_r=self._sum(ranks <= self.relevant[queries]),
            at_twice_r=self._sum(ranks <= 2 * self.relevant[queries] + 1),
            passed_by=self._sum((ranks - numbers).astype(np.float64)),
        ) | {
            "map_within_top_k": _share(early_precisions, early),
            "r_precision_within_top_k": _share(self._sum(ranks <= early[queries]), early),
        }

    def in_random_order(self, k: int) -> Measures:
        """The exact mean of each standard measure over all orders of the ranked images."""
        found, size = self._found, self.ranked
        rate, given_another = _share(found, size), _share(found - 1, size - 1)
        harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, size.max(initial=0) + 1))])

        def precisions_to(depth: Rows) -> Floats:
            return np.asarray(rate * (harmonic[depth] + given_another * (depth - harmonic[depth])))

        return self._assembled(
            k,
            precisions=precisions_to(size),
            early_precisions=precisions_to(np.minimum(size, k)),
            at_one=rate,
            at_k=rate * np.minimum(size, k),
            at_r=rate * np.minimum(size, self.relevant),
            at_twice_r=rate * np.minimum(size, 2 * self.relevant + 1),
            passed_by=found * (size - found) / 2,
        )

    def _assembled(
        self,
        k: int,
        *,
        precisions: Floats,
        early_precisions: Floats,
        at_one: Floats,
        at_k: Floats,
        at_r: Floats,
        at_twice_r: Floats,
        passed_by: Floats,
    ) -> Measures:
        """From summed precisions, the relevant hits down to some ranks, and the pairs ranked the wrong way round."""
        missed, wrongly_ranked = self.relevant - self._found, self.ranked - self._found
        misordered = passed_by + missed * (wrongly_ranked + self.irrelevant) / 2  # Unranked images tie.
        pairs = self.relevant * self.irrelevant
        return {
            "map": _share(precisions, self.relevant),
            "map_at_k": _share(early_precisions, self.relevant),
            "precision": at_k / k,
            "recall": _share(at_k, self.relevant),
            "f": 2 * at_k / (k + self.relevant),
            "r_precision": _share(at_r, self.relevant),
            "error_rate": 1 - at_one,
            "auc": np.where(pairs > 0, 1 - _share(misordered, pairs), np.nan),
            "bulls_eye": ((self.ranked > 0) + at_twice_r) / (1 + self.relevant),
        }

    def interpolated_precision(self) -> Floats:
        """Queries x RECALL_LEVELS: the best precision at that recall or more. Recall is rounded to whole images."""
        queries, ranks, numbers = self._places
        needed = np.maximum(np.floor(self.relevant[:, None] * RECALL_LEVELS + 0.5).astype(np.int64), 1)
        found = self._found.astype(np.int64)[:, None]
        # Each query's precisions are followed by a zero, for the levels that it never reaches.
        precisions = np.zeros(len(queries) + len(self.hits))
        precisions[np.arange(len(queries)) + queries] = numbers / ranks
        starts = np.cumsum(found + 1, axis=0) - (found + 1) + np.minimum(needed - 1, found)
        between = np.maximum.reduceat(precisions, starts.ravel()).reshape(starts.shape)
        return np.asarray(np.maximum.accumulate(between[:, ::-1], axis=1)[:, ::-1])

    def true_positive_rates(self) -> Floats:
        """Queries x FALSE_POSITIVE_RATES: the ROC curve, whose last stretch over the unranked images is straight."""
        queries, ranks, numbers = self._places
        points, irrelevant = len(FALSE_POSITIVE_RATES), np.maximum(self.irrelevant, 1)
        first_point = -(-(ranks - numbers) * (points - 1) // irrelevant[queries])
        found = np.bincount(queries * points + first_point, minlength=len(self.hits) * points).reshape(-1, points)
        end = ((self.ranked - self._found) / irrelevant)[:, None]
        beyond = _share(np.maximum(FALSE_POSITIVE_RATES - end, 0), 1 - end)
        beyond[:, -1] = 1
        return _share(found.cumsum(axis=1) + beyond * (self.relevant - self._found)[:, None], self.relevant[:, None])


def _share(part: Floats, whole: Floats | Rows) -> Floats:
    """Zero where the whole is empty."""
    return np.asarray(np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0))
