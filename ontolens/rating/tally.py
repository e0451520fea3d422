"""A study's judgments as arrays, with the names behind the numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from complexity.judgments import UNKNOWN, Indices, Judgments, Mask
from complexity.raters import Correlations, is_inconsistent, self_consistency
from ontolens.storage.judgments import Ballot
from ontology.lexicon import fold


@dataclass(frozen=True)
class Tally:
    images: Indices
    """The id of each numbered image, ascending."""
    raters: list[str]
    judgments: Judgments
    is_random: Mask
    simulated: int
    """How many judgments simulated raters made."""

    @classmethod
    def of(cls, ballots: Sequence[Ballot], more_images: Iterable[int] = ()) -> "Tally":
        """Spellings of a rater's name that differ only in case or spacing are one rater."""
        left, right, outcome, names, is_random, simulated = zip(*ballots, strict=True) if ballots else ((),) * 6
        images, numbers = np.unique(np.array([*left, *right, *more_images], np.intp), return_inverse=True)
        spellings = {name: fold(name) for name in dict.fromkeys(names) if name}
        first_spelling = {folded: name for name, folded in reversed(spellings.items())}
        order = {folded: number for number, folded in enumerate(dict.fromkeys(spellings.values()))}
        number_of = {name: order[folded] for name, folded in spellings.items()}
        rater = np.array([number_of.get(name, UNKNOWN) for name in names], np.intp)
        sides = numbers[: 2 * len(left)].reshape(2, -1)
        judgments = Judgments(len(images), sides[0], sides[1], np.array(outcome, np.intp), rater)
        shown = [first_spelling[folded] for folded in order]
        return cls(images, shown, judgments, np.array(is_random, np.bool_), sum(simulated))

    @cached_property
    def named(self) -> Judgments:
        """The judgments whose rater is known."""
        return self.judgments.where(self.judgments.rater != UNKNOWN)

    @cached_property
    def consistency(self) -> Correlations:
        return self_consistency(self.named, len(self.raters))

    def inconsistent(self, least: float | None) -> Indices:
        return np.empty(0, np.intp) if least is None else is_inconsistent(self.consistency, least)

    def without(self, left_out: Indices) -> "Tally":
        kept = ~np.isin(self.judgments.rater, left_out)
        return replace(self, judgments=self.judgments.where(kept), is_random=self.is_random[kept])

    @cached_property
    def groups(self) -> list[Indices]:
        return self.judgments.groups()

    @cached_property
    def for_elo(self) -> tuple[Indices, Judgments]:
        """The largest part of the largest group that random pairs link, and those pairs. Elo misleads on others."""
        linked, random = self.groups[0], self.judgments.where(self.is_random)
        parts = random.among(linked).groups()
        images = linked[parts[0] if parts else []]
        return images, random.among(images)
