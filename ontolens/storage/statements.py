"""What each source says, and whose word holds where sources differ.

For one subject and property, what ontolens computed holds against everything, and then an edit.
Otherwise the table, export or API call that last changed its value holds, together with what RDF
files have added since. Overruled statements are kept: importing an unchanged table then undoes no
correction, and withdrawing a source brings back what it had overruled.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.inserting import insert
from ontolens.storage.queries import as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import DERIVED_SOURCES, USERS_SOURCES, SourceKind

_Key = tuple[int, int]  # Subject and predicate.
Said = Mapping[_Key, Collection[int]]
"""The distinct values of each subject and predicate."""
Lines = Mapping[Any, int]
"""The row of each subject, and of each triple whose subject has several."""

_NO_VALUE = 0
# These give an order, which takes effect even if it was given before, and may be to have no value.
_COMMANDS = (SourceKind.EXPORT, SourceKind.API, SourceKind.EDIT)
_SETTERS = (SourceKind.TABLE, *_COMMANDS, *DERIVED_SOURCES)
_CONTENDERS = (*USERS_SOURCES, *DERIVED_SOURCES)
_CONTENDS = f"kind IN {tuple(map(str, _CONTENDERS))}"
_OF_SUBJECTS = "subject IN (SELECT value FROM json_each(?))"
_WITH_OBJECTS = "predicate IN predicates AND object IN (SELECT value FROM json_each(?))"
_ONE_ROW = "subject = ? AND predicate = ? AND object = ? AND source = ?"
_INSERT = "INSERT OR IGNORE INTO triples"


class _Statement(NamedTuple):
    value: int
    source: int
    kind: str
    revision: int
    active: bool

    @property
    def standing(self) -> tuple[bool, bool, int]:
        return self.kind in DERIVED_SOURCES, self.kind == SourceKind.EDIT, self.revision


@dataclass
class Outcome:
    added: int = 0
    withdrawn: int = 0
    overruled: int = 0
    """Values from other sources that no longer hold."""
    outranked: int = 0
    """Values of this source that wait behind computed ones."""
    clashes: list[_Key] = field(default_factory=list)
    """Where the source differs from an edit, which stays."""


class Statements:
    def __init__(self, reader: Reader, revision: int) -> None:
        self._reader = reader
        self._many = reader.connection.executemany
        self._revision = revision
        self.touched = BitMap()
        self.changed_predicates: set[int] = set()
        self.has_withdrawn = False

    def add(self, source: int, triples: Sequence[tuple[int, ...]]) -> None:
        insert(self._reader.connection, _INSERT, ((*triple, source, None, self._revision, 1) for triple in triples))
        self.touched.update(triple[0] for triple in triples)

    def drop(self, source: int, triples: Collection[tuple[int, ...]]) -> None:
        self._many(f"DELETE FROM triples WHERE {_ONE_ROW}", ((*triple, source) for triple in triples))
        self.touched.update(triple[0] for triple in triples)

    def referring_to(self, objects: Iterable[int]) -> BitMap:
        return self._reader.id_set(f"SELECT subject FROM triples WHERE {_WITH_OBJECTS}", as_json(objects))

    def forget(self, resources: list[int]) -> None:
        """Drop every statement in which one of these is the subject or the object."""
        self.touched.update(resources, self.referring_to(resources))
        for condition in (_OF_SUBJECTS, _WITH_OBJECTS):
            self._reader.rows(f"DELETE FROM triples WHERE {condition}", as_json(resources))
        self.has_withdrawn = True

    def withdraw(self, source: int, kind: SourceKind, subjects: Iterable[int], outcome: Outcome) -> None:
        """Take back what a source says of these subjects."""
        for batch in batched(subjects):
            self._state(source, kind, {}, {}, batch, True, outcome)

    def retract(self, source: int, kind: SourceKind, keys: Iterable[_Key]) -> None:
        """Take back what a source says of these subjects and predicates."""
        for batch in batched(keys):
            self._state(source, kind, dict.fromkeys(batch, ()), {}, _subjects(batch), False, Outcome())

    def state(self, source: int, kind: SourceKind, parts: Iterable[tuple[Said, Lines]], complete: bool) -> Outcome:
        """No subject may be in two of the parts."""
        outcome = Outcome()
        said_of = "SELECT DISTINCT subject FROM triples WHERE source = ?"
        unsaid = self._reader.id_set(said_of, source) if complete else BitMap()
        for values, lines in parts:
            if kind in _COMMANDS and not all(values.values()):
                values = {key: objects or (_NO_VALUE,) for key, objects in values.items()}
            subjects = BitMap(_subjects(values))
            self._state(source, kind, values, lines, subjects, complete, outcome)
            unsaid -= subjects
        self.withdraw(source, kind, unsaid, outcome)
        return outcome

    def _state(
        self,
        source: int,
        kind: SourceKind,
        values: Said,
        lines: Lines,
        subjects: Iterable[int],
        complete: bool,
        outcome: Outcome,
    ) -> None:
        """With `complete`, the source says nothing else of these subjects."""
        is_command = kind in _COMMANDS
        changed = {key: objects for key, objects in values.items() if objects}
        outcome.added += sum(len(objects) - (_NO_VALUE in objects) for objects in changed.values())
        replaced = []
        for key, before, is_overruled in self._said_by(source, subjects, lines):
            if (now := values.get(key, () if complete else None)) is None:
                continue
            outcome.added -= len(kept := before.intersection(now)) - (_NO_VALUE in kept)
            if len(now) == len(kept) == len(before) and not (is_command and is_overruled):
                del changed[key]
            else:
                outcome.withdrawn += len(before) - len(kept)
                changed[key] = now
                replaced.append((*key, source))
        self.has_withdrawn |= outcome.withdrawn > 0
        self._many("DELETE FROM triples WHERE subject = ? AND predicate = ? AND source = ?", replaced)
        insert(self._reader.connection, _INSERT, self._rows(source, changed, lines))
        self.touched.update(_subjects(changed))
        self.changed_predicates.update(_predicates(changed))
        if kind in _CONTENDERS:
            self._settle(source, changed, outcome)
        if kind in USERS_SOURCES:
            outcome.clashes += self._clashes(values)

    def _rows(self, source: int, values: Said, lines: Lines) -> Iterator[tuple[object, ...]]:
        """In the table's own order, in which they are inserted fastest."""
        for key in sorted(values, key=itemgetter(0)):
            subject, predicate = key
            for value in values[key]:
                line = lines.get((subject, predicate, value)) or lines.get(subject)
                yield subject, predicate, value, source, line, self._revision, int(value != _NO_VALUE)

    def _said_by(self, source: int, subjects: Iterable[int], lines: Lines) -> Iterator[tuple[_Key, set[int], bool]]:
        """A source's values, and whether they are overruled. At the end, rows that moved get their new line."""
        sql = f"""SELECT subject, predicate, object, line, active FROM triples
            WHERE source = ? AND {_OF_SUBJECTS} ORDER BY 1, 2"""
        rows, moved = self._reader.rows(sql, source, as_json(subjects)), []
        for key, group in groupby(rows, itemgetter(0, 1)):
            said, is_overruled = set(), False
            for subject, predicate, value, line, active in group:
                said.add(value)
                is_overruled |= not active
                if (now := lines.get((subject, predicate, value)) or lines.get(subject, line)) != line:
                    moved.append((now, subject, predicate, value, source))
            yield key, said, is_overruled
        self._many(f"UPDATE triples SET line = ? WHERE {_ONE_ROW}", moved)

    def _settle(self, source: int, changed: Mapping[_Key, object], outcome: Outcome) -> None:
        """Decide whose values hold where a source has changed its word."""
        if not self._reader.value(f"SELECT 1 FROM sources WHERE {_CONTENDS} AND id != ?", source):
            return
        sql = f"""SELECT subject, predicate, object, source, kind, revision, active
            FROM triples CROSS JOIN sources ON id = source WHERE {_CONTENDS} AND subject IN (
                SELECT subject FROM triples CROSS JOIN sources ON id = source
                WHERE {_OF_SUBJECTS} AND source != ? AND {_CONTENDS}
                AND +predicate IN (SELECT value FROM json_each(?)))"""
        subjects, predicates = as_json(_subjects(changed)), as_json(_predicates(changed))
        contested: dict[_Key, list[_Statement]] = defaultdict(list)
        for subject, predicate, *rest in self._reader.rows(sql, subjects, source, predicates):
            if (subject, predicate) in changed:
                contested[subject, predicate].append(_Statement(*rest))
        updates = []
        for key, statements in contested.items():
            bar = max((each.standing for each in statements if each.kind in _SETTERS), default=(False, False, 0))
            holding = [each for each in statements if each.standing >= bar and each.value != _NO_VALUE]
            held = {each.value for each in statements if each.active and each.source != source}
            outcome.overruled += len(held - {each.value for each in holding})
            outcome.outranked += bar[0] and any(each.source == source and each.standing < bar for each in statements)
            updates += [(*key, each.value, each.source) for each in statements if each.active != (each in holding)]
        self._many(f"UPDATE triples SET active = NOT active WHERE {_ONE_ROW}", updates)

    def _clashes(self, values: Said) -> list[_Key]:
        source = self._reader.value("SELECT id FROM sources WHERE kind = ?", SourceKind.EDIT)
        edits = self._said_by(source, _subjects(values), {}) if source else ()
        return [key for key, edit, _ in edits if values.get(key) and set(values[key]) != edit]


def _subjects(keys: Iterable[_Key]) -> set[int]:
    return set(map(itemgetter(0), keys))


def _predicates(keys: Iterable[_Key]) -> set[int]:
    return set(map(itemgetter(1), keys))
