"""Storing an export's statements under their own sources and revisions.

Each revision that is restored joins the collection's history with its token. So one that the collection
already has, being its own or restored before, is passed over, and no later correction is undone.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ontolens.exporting.history import NATIVE_REVISIONS, Written, history, record_restored
from ontolens.restoring.statements import Link, Statements
from ontolens.storage.queries import as_json
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.statements import Outcome
from ontolens.storage.writer import Writer
from ontology.namespaces import OWN
from ontology.terms import Term, is_literal

_AT_ONCE = 5000
_OF_SOURCE = "source = (SELECT id FROM sources WHERE kind = ? AND name = ?)"
_OF_SUBJECTS = "subject IN (SELECT value FROM json_each(?))"
_NATIVE = f"{_OF_SOURCE} AND revision IN {NATIVE_REVISIONS}"


class Replay:
    def __init__(self, writer: Writer, statements: Statements) -> None:
        self._writer, self._statements = writer, statements
        self._this_write = writer.revision().number + 1
        known = {each.token for each in history(writer)}
        unseen = [each for each in statements.revisions if each.token not in known]
        self._numbers: dict[Written, int] = {each: n for n, each in enumerate(unseen, self._this_write + 1)}
        self.is_stranger = len(unseen) == len(statements.revisions)
        """Whether the two collections share no history."""
        self.is_news = statements.latest in self._numbers
        self.sources = {source for revision, source in statements.links if revision in self._numbers}
        """Those that have something new to say."""
        self.outcome = Outcome()

    def is_native(self, source: Source) -> bool:
        """Whether the collection has read or computed this source for itself."""
        return bool(self._writer.value(f"SELECT 1 FROM triples WHERE {_NATIVE}", *source))

    def run(self, is_wanted: Callable[[Source, Term], bool], term_id: Callable[[Term], int]) -> None:
        """The latest revision goes first, since each batch is written as older than those already renumbered."""
        for subject in self._statements.subjects() if self.sources else ():  # Lists of terms then keep their order.
            if subject.startswith(OWN, 1):
                self._writer.intern(subject)
        for (revision, source), links in sorted(self._statements.links.items(), reverse=True):
            if revision in self._numbers:
                by_subject = defaultdict(list)
                for link in links:
                    if is_wanted(source, link.subject):
                        by_subject[link.subject].append(link)
                groups = list(by_subject.values())
                for start in range(0, len(groups), _AT_ONCE):
                    batch = [link for group in groups[start : start + _AT_ONCE] for link in group]
                    self._state(source, self._numbers[revision], batch, term_id)

    def _state(self, source: Source, revision: int, links: Sequence[Link], term_id: Callable[[Term], int]) -> None:
        writer, lines = self._writer, {}
        values: dict[tuple[int, int], frozenset[int]] = {}
        saying = [(link, self._statements.said(link)) for link in links]
        literals = (term for _, said in saying for each in said.values() for term in each if is_literal(term))
        writer.intern_all(literals)
        for link, said in saying:
            subject = term_id(link.subject)
            if link.row is not None:
                lines[subject] = link.row
            for prop, each in said.items():
                key, ids = (subject, writer.intern(prop)), frozenset(map(term_id, each))
                values[key] = values[key] | ids if key in values else ids
        subjects = as_json({subject for subject, _ in values})
        if source.kind == SourceKind.DEFINITIONS:  # These are added to, one revision after another.
            text = writer.texts({each for key, ids in values.items() for each in (*key, *ids)})
            writer.add(source, ((text[s], text[p], text[o]) for (s, p), ids in values.items() for o in ids))
        else:
            sql = f"SELECT subject, predicate FROM triples WHERE {_OF_SUBJECTS} AND {_NATIVE}"
            for key in writer.rows(sql, subjects, *source).fetchall():  # The collection's own edit stays.
                values.pop(key, None)
            self._count(writer.state(source, values, lines))
        sql = f"UPDATE triples SET revision = ? WHERE {_OF_SUBJECTS} AND {_OF_SOURCE} AND revision = ?"
        writer.rows(sql, revision, subjects, *source, self._this_write)

    def _count(self, outcome: Outcome) -> None:
        self.outcome.added += outcome.added
        self.outcome.withdrawn += outcome.withdrawn
        self.outcome.overruled += outcome.overruled

    def record_revisions(self) -> None:
        record_restored(self._writer, self._numbers)
