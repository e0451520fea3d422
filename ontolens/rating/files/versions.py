"""Telling a sheet's new judgments from those that are already known, and from corrections."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from pathlib import PurePath
from typing import NamedTuple

from ontolens.errors import OntolensError, counted
from ontolens.rating.files.likeness import Key, Relation, allowed_by_times, relation
from ontolens.storage.judgments import Import, Place, Vote


class History(NamedTuple):
    """What a study knows."""

    votes: Mapping[int, Vote]
    """By id, corrected ones included."""
    counted: Set[int]
    imports: Sequence[Import]


class Match:
    """`overlap` is the user's word on what is unclear: "known" or "new"."""

    def __init__(self, votes: Sequence[Vote], place: Place, history: History, overlap: str | None) -> None:
        self._keys = list(map(Key.of, votes))
        self._stored = {number: Key.of(vote) for number, vote in history.votes.items()}
        self._history = history
        self.known = self._by_id(votes)
        """For each row that is known, its judgment's id."""
        self.corrected: dict[int, int] = {}
        """For each row that corrects a judgment, that judgment's id."""
        versions, unclear = self._related(votes, place, overlap)
        self.replaced = [each for each in versions if each.place == place]
        """The sheet's own earlier versions."""

        if overlap == "known":
            for each in self.replaced:
                self._line_up(each)
        # An old copy brings back no corrected row, but the corrected file itself can.
        usable = _ids(self.replaced) | (_ids(versions) & history.counted if self.replaced else _ids(versions))
        self._pair_off(usable)
        self._correct([*self.replaced, *unclear] if overlap == "known" else self.replaced)
        if not overlap:
            self._refuse(place, unclear, usable)
        self.missing = sorted(self._unmatched(_ids(self.replaced) & history.counted))
        """Judgments that the sheet once held, and holds no more."""

    def _open_rows(self) -> list[int]:
        return [row for row in range(len(self._keys)) if row not in self.known and row not in self.corrected]

    def _unmatched(self, ids: Set[int]) -> set[int]:
        return set(ids) - {*self.known.values(), *self.corrected.values()}

    def _by_id(self, votes: Sequence[Vote]) -> dict[int, int]:
        """The rows of an export carry their judgments' ids. A vote that was undone and made anew has its id twice."""
        tokens: dict[str, dict[Key, int]] = defaultdict(dict)
        for number, vote in self._history.votes.items():
            tokens[vote.token][self._stored[number]] = number
        known, first = {}, dict[str, Vote]()
        for row, vote in enumerate(votes):
            if vote.token and (earlier := first.setdefault(vote.token, vote)) is not vote:
                raise OntolensError(f"{vote.origin} has the same id as {earlier.origin}. Delete one of the two rows.")
            if vote.token and vote.token in tokens:
                if self._keys[row] not in tokens[vote.token]:
                    raise OntolensError(
                        f"{vote.origin}: its id is that of a stored judgment which says otherwise."
                        " Correct the file that the judgment came from, or clear the id to add a new judgment."
                    )
                known[row] = tokens[vote.token][self._keys[row]]
        return known

    def _related(self, votes: Sequence[Vote], place: Place, overlap: str | None) -> tuple[list[Import], list[Import]]:
        """The imports to match rows with, and those whose relation is unclear."""
        times, related = {vote.time for vote in votes}, defaultdict[Relation, list[Import]](list)
        for each in self._history.imports:
            orders = {tuple(each.judgments), tuple(sorted(each.judgments))}  # As last read, and as first.
            found = max(relation([self._stored[n] for n in order], self._keys, each.place == place) for order in orders)
            found = min(found, allowed_by_times({self._history.votes[n].time for n in each.judgments}, times))
            related[found].append(each)
        versions, unclear = related[Relation.VERSION], related[Relation.UNCLEAR]
        if overlap == "new":  # Even so, what this very sheet gave and still holds is not added again.
            held = Counter(self._keys)
            return [each for each in versions if each.place == place and self._counts(each) <= held], []
        return (versions + (unclear or related[Relation.UNRELATED]) if overlap else versions), unclear

    def _counts(self, earlier: Import) -> Counter[Key]:
        return Counter(self._stored[number] for number in earlier.judgments)

    def _line_up(self, earlier: Import) -> None:
        """Where every pair is still in its row, each row is that row's judgment."""
        stored = [self._stored[number] for number in earlier.judgments]
        if [key[1:3] for key in stored] == [key[1:3] for key in self._keys[: len(stored)]]:
            for row in self._open_rows():
                if row < len(stored):
                    (self.known if stored[row] == self._keys[row] else self.corrected)[row] = earlier.judgments[row]

    def _pair_off(self, usable: set[int]) -> None:
        free: dict[Key, list[int]] = defaultdict(list)
        for number in sorted(self._unmatched(usable), reverse=True):
            free[self._stored[number]].append(number)
        for row in self._open_rows():
            if free.get(self._keys[row]):
                self.known[row] = free[self._keys[row]].pop()

    def _refuse(self, place: Place, unclear: list[Import], usable: set[int]) -> None:
        """An unclear import matters only if it could account for rows that would otherwise be added."""
        fresh, raters = [self._keys[row] for row in self._open_rows()], {key.rater for key in self._keys}
        for each in unclear if fresh else ():
            is_renamed = not raters & {self._stored[number].rater for number in each.judgments}
            said = {self._stored[number][is_renamed:] for number in set(each.judgments) - usable}
            if each.place == place or any(key[is_renamed:] in said for key in fresh):
                other = "what it held before" if each.place == place else _shown(each.place)
                shared = (Counter(self._keys) & self._counts(each)).total()
                raise OntolensError(
                    f"{_shown(place)} is much like {other}, with {counted(shared, 'equal row')}, but differs in its"
                    " rows, raters or times. If both tell of the same judgments, give --overlap known. If these were"
                    " made anew, give --overlap new."
                )

    def _correct(self, imports: list[Import]) -> None:
        """A new row corrects a missing one that it all but equals, or half resembles in the same place."""
        earlier = list(dict.fromkeys(number for each in imports for number in each.judgments))
        missing = {n: self._stored[n] for n in sorted(self._unmatched(set(earlier) & self._history.counted))}
        found, gone, open_rows = dict[int, int](), len(missing), set(self._open_rows())
        for part in (slice(0, 3), slice(1, 4)):  # Another verdict, and then another rater.
            alike: dict[object, list[int]] = defaultdict(list)
            for number, key in missing.items():
                alike[key[part]].append(number)
            for row in sorted(open_rows - found.keys()):
                if alike.get(self._keys[row][part]):
                    found[row] = alike[self._keys[row][part]].pop()
                    del missing[found[row]]
        places, place = {number: position for position, number in enumerate(earlier)}, -1
        for row, key in enumerate(self._keys):
            place = places.get(self.known.get(row, 0), place + 1)
            old = (
                missing.get(earlier[place]) if row in open_rows and row not in found and place < len(earlier) else None
            )
            if old and len({key.low, key.high} & {old.low, old.high}) + (key.rater == old.rater) >= 2:
                found[row] = earlier[place]
                del missing[earlier[place]]
        if 4 * len(found) < gone and len(found) < len(open_rows):  # Rows went in bulk, so these few are chance.
            return
        for row, number in found.items():  # A copy that leaves the rater out corrects nothing.
            is_same = not self._keys[row].rater and self._keys[row][1:] == self._stored[number][1:]
            (self.known if is_same else self.corrected)[row] = number


def _ids(imports: Sequence[Import]) -> set[int]:
    return {number for each in imports for number in each.judgments}


def _shown(place: Place) -> str:
    return PurePath(place.path).name + place.sheet or "the votes made directly"
