"""Whether two lists of judgments tell of the same events.

Equal rows prove nothing, since raters do meet a pair again. So lists are compared as wholes: one is another's copy,
or its grown, sorted or corrected self, only if chance could not explain how alike they are.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ontolens.storage.judgments import Vote
from ontolens.tables.literals import parse_date
from ontology.lexicon import fold

_FEW = 3
_RUN = 8  # So many equal rows in a row are no accident.
_MOST_CORRECTED_SHARE = 0.2
_DEALS, _DEVIATIONS = 30, 4

_folded = lru_cache(maxsize=10_000)(fold)


class Key(NamedTuple):
    """What a judgment says, whichever way round it is written."""

    rater: str
    low: int
    high: int
    outcome: int

    @classmethod
    def of(cls, vote: Vote) -> "Key":
        if vote.left_image < vote.right_image:
            return cls(_folded(vote.rater), vote.left_image, vote.right_image, vote.outcome)
        return cls(_folded(vote.rater), vote.right_image, vote.left_image, -vote.outcome)


class Relation(IntEnum):
    UNRELATED = auto()
    UNCLEAR = auto()
    VERSION = auto()


def allowed_by_times(old: set[str], new: set[str]) -> Relation:
    """The closest relation that two sets of time stamps allow. A spreadsheet may have respelled or cut them."""
    old, new = old - {""}, new - {""}
    if not old or not new or old & new:
        return Relation.VERSION
    parsed = [list(map(parse_date, times)) for times in (old, new)]
    if not all(map(all, parsed)):
        return Relation.UNCLEAR
    length = 16 if all(isinstance(each, datetime) for times in parsed for each in times) else 10  # Minutes, or days.
    before, after = ({str(each)[:length] for each in times} for times in parsed)
    return Relation.VERSION if before & after else Relation.UNRELATED


def relation(old: Sequence[Key], new: Sequence[Key], is_same_file: bool) -> Relation:
    shorter, shared = min(len(old), len(new)), _shared(old, new)
    if shared == len(old) and (is_same_file or shared == len(new)):
        return Relation.VERSION
    if old[:shorter] == new[:shorter]:
        return Relation.VERSION if is_same_file or shorter >= _FEW else Relation.UNCLEAR
    has_run = shared >= _RUN and _share_a_run(old, new)
    is_telling = 2 * shared >= shorter and (has_run or _beyond_chance(old, new))
    if is_same_file:
        is_like = is_telling or 2 * sum(map(Key.__eq__, old, new)) >= shorter
        if is_like and shorter - shared <= max(1, _MOST_CORRECTED_SHARE * shorter):
            return Relation.VERSION
        # The same pairs with other answers or another rater: corrected wholesale, or the next rater's turn.
        if 2 * sum(a[1:3] == b[1:3] for a, b in zip(old, new, strict=False)) > shorter:
            return Relation.UNCLEAR
    if is_telling and (shared == len(old) or (shared == len(new) and has_run)):
        return Relation.VERSION
    if has_run or (shorter >= _RUN and (is_telling or shared == shorter)) or _differ_only_in_raters(old, new):
        return Relation.UNCLEAR
    return Relation.UNRELATED


def _differ_only_in_raters(old: Sequence[Key], new: Sequence[Key]) -> bool:
    """Two raters on one list of pairs are alike too, but hardly ever to this degree."""
    shorter = min(len(old), len(new))
    if shorter < _RUN or {key.rater for key in old} == {key.rater for key in new}:
        return False
    before, after = ([key._replace(rater="") for key in keys] for keys in (old, new))
    least = shorter if shorter < 200 else 0.99 * shorter
    return _shared(before, after) >= least and (_share_a_run(before, after) or _beyond_chance(before, after))


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    return (Counter(old) & Counter(new)).total()


def _share_a_run(old: Sequence[Key], new: Sequence[Key]) -> bool:
    def runs(keys: Sequence[Key]) -> set[int]:
        hashes = list(map(hash, ((*key[:3], key.outcome + 1) for key in keys)))  # -1 and -2 hash alike.
        return set(map(hash, zip(*(hashes[start:] for start in range(_RUN)), strict=False)))

    return not runs(old).isdisjoint(runs(new))


def _beyond_chance(old: Sequence[Key], new: Sequence[Key]) -> bool:
    """Whether the lists share far more rows than they do when their rows are pooled and dealt out again."""
    if min(len(old), len(new)) >= _FEW and len(set(old)) + len(set(new)) > 0.8 * (len(old) + len(new)):
        return True  # Neither repeats itself much, so chance gives next to nothing.
    raters = {key.rater for key in old} & {key.rater for key in new}
    old, new = ([key for key in keys if key.rater in raters] for keys in (old, new))
    totals = np.array(list(Counter([*old, *new]).values()), np.int64)
    dealt = np.random.default_rng(0).multivariate_hypergeometric(totals, len(old), _DEALS)
    by_chance = np.minimum(dealt, totals - dealt).sum(axis=1)
    return bool(_shared(old, new) > by_chance.mean() + _DEVIATIONS * max(1.0, float(by_chance.std())))
