"""Withdrawing metrics, scores, predictions and suggestions once what they were made from has changed."""

from collections.abc import Iterable

from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.storage.queries import IN_LIST, as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import DERIVED_SOURCES, USERS_SOURCES, Source, SourceKind
from ontolens.storage.statements import Outcome, Statements

_USERS = f"(SELECT id FROM sources WHERE kind IN {tuple(map(str, USERS_SOURCES))})"
_OVERTAKEN = f"""SELECT subject FROM triples mine WHERE predicate = ?1 AND source = ?2 AND (
    EXISTS (SELECT 1 FROM triples NOT INDEXED WHERE subject = mine.subject AND predicate = ?1 AND source IN {_USERS}
        AND (active OR revision > mine.revision))
    OR NOT EXISTS (SELECT 1 FROM triples WHERE predicate = ?1 AND object = mine.object AND active
        AND source IN {_USERS}))"""


class Derived:
    """Collects the changes of one write."""

    def __init__(self, reader: Reader, statements: Statements) -> None:
        self._reader = reader
        self._statements = statements
        self.came_or_went = BitMap()
        self.redrawn = BitMap()
        """Images whose content, levels or pixel size changed."""
        self.redescribed = BitMap()

    def record_inputs(self, source: int, terms: Iterable[int]) -> None:
        wanted = as_json(terms)
        self._reader.rows(f"DELETE FROM inputs WHERE source = ? AND term NOT {IN_LIST}", source, wanted)
        self._reader.rows("INSERT OR IGNORE INTO inputs SELECT value, ? FROM json_each(?)", source, wanted)

    def withdraw(self, source: int, kind: SourceKind) -> int:
        """Gives the number of values."""
        self._reader.rows("DELETE FROM inputs WHERE source = ?", source)
        if kind == SourceKind.METRICS:
            self._reader.rows("DELETE FROM measured")
        return self._statements.state(source, kind, (), complete=True).withdrawn

    def withdraw_stale(self) -> list[Source]:
        """Gives the sources that went whole. One prediction may stand on another, so this repeats until none goes."""
        sql = f"SELECT id, kind, name FROM sources WHERE kind IN {tuple(map(str, DERIVED_SOURCES))}"
        sources = {number: Source(SourceKind(kind), name) for number, kind, name in self._reader.rows(sql)}
        altered = self.redrawn | self.redescribed
        own = {SourceKind.METRICS: self.redrawn, SourceKind.PREDICTION: altered}
        for batch in batched(self.redrawn | self.came_or_went):
            self._reader.rows(f"DELETE FROM measured WHERE image {IN_LIST}", as_json(batch))
        for number, source in sources.items():
            self._statements.withdraw(number, source.kind, own.get(source.kind, ()), Outcome())
        self._withdraw_suggestions()
        gone: list[Source] = []
        while stale := [number for number, source in sources.items() if self._is_stale(number, source.kind, altered)]:
            for number in stale:
                self.withdraw(number, sources[number].kind)
                gone.append(sources[number])
        for changes in (self.came_or_went, self.redrawn, self.redescribed, self._statements.changed_predicates):
            changes.clear()
        return gone

    def _withdraw_suggestions(self) -> None:
        """One goes when its picture changes, when the user gives or clears its value, or when no example has that."""
        sql = "SELECT id, term FROM sources CROSS JOIN inputs ON source = id WHERE kind = ?"
        for source, prop in self._reader.rows(sql, SourceKind.SUGGESTIONS).fetchall():
            gone = self.redrawn.copy()
            if prop in self._statements.changed_predicates or self.came_or_went:
                gone.update(self._reader.values(_OVERTAKEN, prop, source))
            self._statements.withdraw(source, SourceKind.SUGGESTIONS, gone, Outcome())

    def _is_stale(self, source: int, kind: SourceKind, altered: BitMap) -> bool:
        changed = self.came_or_went
        if kind == SourceKind.PREDICTION:
            changed = changed | altered | BitMap(self._statements.changed_predicates)
        sql = f"SELECT 1 FROM inputs WHERE source = ? AND term {IN_LIST}"
        return any(self._reader.value(sql, source, as_json(batch)) for batch in batched(changed))
