"""Telling a file's new judgments from those that are already known.

Equal rows prove nothing, since raters do meet a pair again. So whole files are compared: one is another's copy, or
its grown, sorted or corrected self, only if chance could not explain how alike they are.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from ontolens.errors import OntolensError, counted
from ontolens.storage.judgments import Import, Vote
from ontology.lexicon import fold

_RUN = 8  # So many equal rows in a row are no accident.
_MOST_CORRECTED_SHARE = 0.2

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


class Relation(Enum):
    UNRELATED = auto()
    VERSION = auto()
    UNCLEAR = auto()


class Match(NamedTuple):
    known: dict[int, int]
    """For each row that is known, its judgment's id."""
    corrected: dict[int, int]
    """For each row that corrects a judgment, that judgment's id."""
    missing: list[int]
    """Judgments that the file once held, and holds no more."""
    replaced: list[Import]
    """The file's own earlier versions."""


def match(
    votes: Sequence[Vote],
    path: str,
    stored: Mapping[int, Vote],
    counted_ids: set[int],
    imports: Sequence[Import],
    overlap: str | None,
) -> Match:
    """`stored` has every judgment that `imports` name. `overlap` is the user's word on what is unclear."""
    tokens = {vote.token: number for number, vote in stored.items()}
    known = {row: tokens[vote.token] for row, vote in enumerate(votes) if vote.token in tokens}
    keys, stored_keys = list(map(Key.of, votes)), {number: Key.of(vote) for number, vote in stored.items()}
    for row, number in known.items():
        if keys[row] != stored_keys[number]:
            raise OntolensError(
                f"{votes[row].origin}: its id is that of a stored judgment which says otherwise."
                " Correct the file that the judgment came from, or clear the id to add a new judgment."
            )
    if overlap == "new":
        return Match(known, {}, [], [])
    relations = [
        (each, _relation([stored_keys[n] for n in each.judgments], keys, each.path == path)) for each in imports
    ]
    versions = [each for each, relation in relations if relation == Relation.VERSION]
    explained = {number for each in versions for number in each.judgments}
    for each, relation in relations:
        if overlap == "known" and relation == Relation.UNRELATED and each.path == path:
            versions.append(each)
        elif relation == Relation.UNCLEAR and len(known) < len(votes):
            if not overlap and set(each.judgments) & counted_ids - explained:
                raise _unclear(path, each, Counter(keys) & Counter(stored_keys[n] for n in each.judgments))
            versions.append(each)
    own = [each for each in versions if each.path == path]
    free: dict[Key, list[int]] = defaultdict(list)
    for number in sorted({n for each in versions for n in each.judgments} - set(known.values()), reverse=True):
        if number in counted_ids or not own:  # In the file that was corrected, an old row is a correction too.
            free[stored_keys[number]].append(number)
    for row, key in enumerate(keys):
        if row not in known and free.get(key):
            known[row] = free[key].pop()
    earlier = list(dict.fromkeys(number for each in own for number in each.judgments))
    missing = set(earlier) & counted_ids - set(known.values())
    corrected = _corrections(keys, known, earlier, {number: stored_keys[number] for number in sorted(missing)})
    return Match(known, corrected, sorted(missing - set(corrected.values())), own)


def _relation(old: Sequence[Key], new: Sequence[Key], is_same_path: bool) -> Relation:
    shorter, old_counts, new_counts = min(len(old), len(new)), Counter(old), Counter(new)
    if old[:shorter] == new[:shorter] or old_counts == new_counts:
        return Relation.VERSION
    shared = (old_counts & new_counts).total()
    repeats_are_rare = len(old_counts) + len(new_counts) > 0.8 * (len(old) + len(new))
    has_run = shared >= _RUN and not _runs(old).isdisjoint(_runs(new))
    if is_same_path:
        in_place = sum(map(Key.__eq__, old, new))
        pairs_in_place = sum(a[1:3] == b[1:3] for a, b in zip(old, new, strict=False))
        changed = min(len(old), len(new)) - shared
        if shared == len(old) or (
            (has_run or repeats_are_rare or 2 * in_place >= shorter)
            and 2 * shared >= shorter
            and changed <= max(1, _MOST_CORRECTED_SHARE * shorter)
        ):
            return Relation.VERSION
        # The same pairs with other answers or another rater: corrected wholesale, or the next rater's turn.
        if 2 * pairs_in_place > shorter:
            return Relation.UNCLEAR
    if not (has_run or (repeats_are_rare and 2 * shared >= shorter >= _RUN)):
        return Relation.UNRELATED
    return Relation.VERSION if shared == len(old) or (shared == len(new) and has_run) else Relation.UNCLEAR


def _runs(keys: Sequence[Key]) -> set[int]:
    hashes = list(map(hash, ((*key[:3], key.outcome + 1) for key in keys)))  # -1 and -2 hash alike.
    return set(map(hash, zip(*(hashes[start:] for start in range(_RUN)), strict=False)))


def _corrections(keys: list[Key], known: dict[int, int], earlier: list[int], missing: dict[int, Key]) -> dict[int, int]:
    """A new row corrects a missing one in the same place that it half resembles, or one of the same rater and pair."""
    corrected: dict[int, int] = {}
    places, place = {number: position for position, number in enumerate(earlier)}, -1
    for row, key in enumerate(keys):
        place = places.get(known.get(row, 0), place + 1)
        old = missing.get(earlier[place]) if row not in known and place < len(earlier) else None
        if old and len({key.low, key.high} & {old.low, old.high}) + (key.rater == old.rater) >= 2:
            corrected[row] = earlier[place]
            del missing[earlier[place]]
    by_pair = {key[:3]: number for number, key in missing.items()}
    for row, key in enumerate(keys):
        if row not in known and row not in corrected and key[:3] in by_pair:
            corrected[row] = by_pair.pop(key[:3])
    return corrected


def _unclear(path: str, earlier: Import, shared: Counter[Key]) -> OntolensError:
    other = "what it held before" if earlier.path == path else earlier.path or "the votes made directly"
    return OntolensError(
        f"{path} is much like {other}, with {counted(shared.total(), 'equal row')}, but not the same. If both tell of"
        " the same judgments, give --overlap known. If these were made anew, give --overlap new."
    )
