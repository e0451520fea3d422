"""Telling a file's new judgments from those that are already known.

Equal rows prove nothing, since raters do meet a pair again. So whole files are compared: one is another's copy, or
its grown, sorted or corrected self, only if chance could not explain how alike they are.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from enum import IntEnum, auto
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from ontolens.errors import OntolensError, counted
from ontolens.storage.judgments import Import, Vote
from ontology.lexicon import fold

_RUN = 8  # So many equal rows in a row are no accident.
_LEAST_CONTAINED = 3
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


class Relation(IntEnum):
    UNRELATED = auto()
    UNCLEAR = auto()
    VERSION = auto()


class Match(NamedTuple):
    known: dict[int, int]
    """For each row that is known, its judgment's id."""
    corrected: dict[int, int]
    """For each row that corrects a judgment, that judgment's id."""
    missing: list[int]
    """Judgments that the file once held, and holds no more."""
    replaced: list[Import]
    """The file's own earlier versions."""


class History(NamedTuple):
    """What a study knows."""

    votes: Mapping[int, Vote]
    """By id, corrected ones included."""
    counted: Set[int]
    imports: Sequence[Import]


def match(votes: Sequence[Vote], path: str, history: History, overlap: str | None) -> Match:
    """`overlap` is the user's word on what is unclear."""
    keys, stored = list(map(Key.of, votes)), {number: Key.of(vote) for number, vote in history.votes.items()}
    known = _by_id(votes, history)
    if overlap == "new":
        return Match(known, {}, [], [])
    related: dict[Relation, list[Import]] = defaultdict(list)
    for each in history.imports:
        orders = {tuple(each.judgments), tuple(sorted(each.judgments))}  # As last read, and as first.
        related[max(_relation([stored[n] for n in order], keys, each.path == path) for order in orders)].append(each)
    versions, unclear = related[Relation.VERSION], related[Relation.UNCLEAR]
    if overlap:
        versions = versions + (unclear or related[Relation.UNRELATED])
    own = [each for each in versions if each.path == path]

    # An old copy brings back no corrected row, but the corrected file itself can.
    usable = _ids(own) | (_ids(versions) & history.counted if own else _ids(versions))
    free: dict[Key, list[int]] = defaultdict(list)
    for number in sorted(usable - set(known.values()), reverse=True):
        free[stored[number]].append(number)
    for row, key in enumerate(keys):
        if row not in known and free.get(key):
            known[row] = free[key].pop()

    fresh = {key for row, key in enumerate(keys) if row not in known}
    for each in unclear if fresh and not overlap else ():
        if each.path == path or any(stored[number] in fresh for number in set(each.judgments) - usable):
            raise _unclear(path, each, Counter(keys) & Counter(stored[number] for number in each.judgments))
    correctable = own + (unclear if overlap else [])
    missing = _ids(correctable) & history.counted - set(known.values())
    earlier = list(dict.fromkeys(number for each in correctable for number in each.judgments))
    corrected = _corrections(keys, known, earlier, {number: stored[number] for number in sorted(missing)})
    if 4 * len(corrected) < len(missing):  # Rows went in bulk, so the few that new ones resemble are chance.
        corrected = {}
    return Match(known, corrected, sorted(missing & _ids(own) - set(corrected.values())), own)


def _ids(imports: Sequence[Import]) -> set[int]:
    return {number for each in imports for number in each.judgments}


def _by_id(votes: Sequence[Vote], history: History) -> dict[int, int]:
    """The rows of an export carry their judgments' ids."""
    tokens = {vote.token: number for number, vote in history.votes.items()}
    known, first = {}, dict[str, Vote]()
    for row, vote in enumerate(votes):
        if vote.token and (earlier := first.setdefault(vote.token, vote)) is not vote:
            raise OntolensError(f"{vote.origin} has the same id as {earlier.origin}. Delete one of the two rows.")
        if vote.token and vote.token in tokens:
            known[row] = tokens[vote.token]
            if Key.of(vote) != Key.of(history.votes[known[row]]):
                raise OntolensError(
                    f"{vote.origin}: its id is that of a stored judgment which says otherwise."
                    " Correct the file that the judgment came from, or clear the id to add a new judgment."
                )
    return known


def _relation(old: Sequence[Key], new: Sequence[Key], is_same_path: bool) -> Relation:
    shorter, old_counts, new_counts = min(len(old), len(new)), Counter(old), Counter(new)
    if old[:shorter] == new[:shorter] or old_counts == new_counts:
        return Relation.VERSION
    shared = (old_counts & new_counts).total()
    repeats_are_rare = len(old_counts) + len(new_counts) > 0.8 * (len(old) + len(new))
    has_run = shared >= _RUN and not _runs(old).isdisjoint(_runs(new))
    if shared == len(old) >= _LEAST_CONTAINED and repeats_are_rare:
        return Relation.VERSION
    if is_same_path:
        in_place = sum(map(Key.__eq__, old, new))
        pairs_in_place = sum(a[1:3] == b[1:3] for a, b in zip(old, new, strict=False))
        changed = shorter - shared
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
    other = "what it held before" if earlier.path == path else PurePath(earlier.path).name or "the votes made directly"
    return OntolensError(
        f"{PurePath(path).name} is much like {other}, with {counted(shared.total(), 'equal row')}, but not the same."
        " If both tell of the same judgments, give --overlap known. If these were made anew, give --overlap new."
    )
