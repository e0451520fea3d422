"""The raw judgments of one study, and the files that they came from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from sqlite3 import Cursor
from typing import NamedTuple

from ontolens.storage.queries import as_json
from ontolens.storage.reader import Reader

EXPORTED_ID = "ol:judgment"  # Heads the column of tokens in an export.

_IMAGES = "(SELECT id FROM images)"
_PRESENT = f"left_image IN {_IMAGES} AND right_image IN {_IMAGES} AND left_image != right_image"


class State(StrEnum):
    COUNTED = "counted"
    CORRECTED = "corrected"
    """Undone, or replaced by a corrected row. An old copy of its file does not bring it back."""
    WITHDRAWN = "withdrawn"
    """Its file was taken back, and may be imported again."""


Ballot = tuple[int, int, int, str, bool, bool]
"""What scores need of a judgment: left, right, outcome, rater, whether random, and whether simulated."""


class Vote(NamedTuple):
    """One judgment. The images are numbered once their names have been looked up."""

    left_image: int
    right_image: int
    rater: str
    left_name: str
    right_name: str
    outcome: int
    drawn: str
    simulated: bool
    time: str
    token: str
    origin: str

    @property
    def ballot(self) -> Ballot:
        return self.left_image, self.right_image, self.outcome, self.rater, self.drawn == "random", self.simulated


_VOTE = ", ".join(Vote._fields)


class Attempt(NamedTuple):
    id: int
    counts: bool
    vote: Vote


class Place(NamedTuple):
    path: str
    sheet: str
    """What follows the path in messages: nothing for CSV."""


class Import(NamedTuple):
    id: int
    place: Place
    judgments: list[int]


class Ballots:
    """Changes need a write transaction."""

    def __init__(self, reader: Reader, study: str) -> None:
        self._reader = reader
        self.study = study

    def _select(self, columns: str, more: str = "", *parameters: object, state: State = State.COUNTED) -> Cursor:
        sql = f"SELECT {columns} FROM judgments WHERE study = ? AND state = ? {more}"
        return self._reader.rows(sql, self.study, state, *parameters)

    def votes(self, state: State = State.COUNTED) -> dict[int, Vote]:
        """By id, oldest first, those of removed images included."""
        return {row[0]: Vote._make(row[1:]) for row in self._select(f"id, {_VOTE}", "ORDER BY id", state=state)}

    def ballots(self) -> list[Ballot]:
        """Of the judgments that count, oldest first."""
        columns = "left_image, right_image, outcome, rater, drawn = 'random', simulated"
        return self._select(columns, f"AND {_PRESENT} ORDER BY id").fetchall()

    def count(self) -> int:
        """Those of removed images included."""
        return int(self._select("count(*)").fetchone()[0])

    def has_simulated(self) -> bool:
        return self._select("1", "AND simulated").fetchone() is not None

    def images(self) -> list[int]:
        """Those in any counted judgment, whether removed or not."""
        sql = "SELECT {}_image FROM judgments WHERE study = ?1 AND state = ?2"
        return self._reader.values(f"{sql.format('left')} UNION {sql.format('right')}", self.study, State.COUNTED)

    def stamp(self) -> list[int]:
        """The number of judgments that count, and a checksum of which they are."""
        return list(self._select("count(*), coalesce(sum(id), 0)", f"AND {_PRESENT}").fetchone())

    def has_any(self, *, of_present_images: bool = False) -> bool:
        return self._select("1", f"AND {_PRESENT} LIMIT 1" if of_present_images else "LIMIT 1").fetchone() is not None

    def attempts(self, token: str) -> list[Attempt]:
        """The verdicts on one pair, oldest first. All but the last were undone."""
        sql = f"SELECT id, state, {_VOTE} FROM judgments WHERE token = ? AND study = ? ORDER BY id"
        rows = self._reader.rows(sql, token, self.study)
        return [Attempt(number, state == State.COUNTED, Vote._make(vote)) for number, state, *vote in rows]

    def after(self, number: int) -> list[tuple[int, int, int, int, bool, bool, str]]:
        """The id, left, right, outcome, whether random, whether counted, and rater of every later judgment."""
        sql = """SELECT id, left_image, right_image, outcome, drawn = 'random', state = ?, rater FROM judgments
            WHERE id > ? AND study = ? ORDER BY id"""
        return self._reader.rows(sql, State.COUNTED, number, self.study).fetchall()

    def uncounted(self) -> list[int]:
        return self._reader.values("SELECT id FROM judgments WHERE state != ? AND study = ?", State.COUNTED, self.study)

    def undo(self, number: int) -> None:
        """It makes no revision, so `undo_count` is what tells other readers."""
        if self.set_aside([number], State.CORRECTED):
            self._reader.rows("INSERT OR REPLACE INTO settings VALUES ('undone', ?)", str(self.undo_count() + 1))

    def undo_count(self) -> int:
        """In all studies."""
        return int(self._reader.setting("undone", 0))

    def add(self, votes: Sequence[Vote]) -> range:
        """Gives their ids."""
        first = self._reader.value("SELECT coalesce(max(id), 0) + 1 FROM judgments")
        ids = range(first, first + len(votes))
        sql = f"INSERT INTO judgments (id, study, state, {_VOTE}) VALUES (?, ?, '{State.COUNTED}'"
        self._reader.connection.executemany(
            sql + ", ?" * len(Vote._fields) + ")",
            ((number, self.study, *vote) for number, vote in zip(ids, votes, strict=True)),
        )
        return ids

    def set_aside(self, ids: Iterable[int], state: State) -> int:
        """Gives how many counted until now."""
        sql = "UPDATE judgments SET state = ? WHERE state = ? AND id IN (SELECT value FROM json_each(?))"
        return self._reader.rows(sql, state, State.COUNTED, as_json(ids)).rowcount

    def correct(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Each new judgment takes the place of an old one."""
        sql = f"UPDATE judgments SET state = '{State.CORRECTED}', corrected_by = ? WHERE id = ?"
        self._reader.connection.executemany(sql, pairs)

    def restore(self, ids: Iterable[int]) -> None:
        """Let those of these count again whose correction has been withdrawn."""
        sql = """UPDATE judgments SET state = ?, corrected_by = NULL WHERE id IN (SELECT value FROM json_each(?))
            AND corrected_by IN (SELECT id FROM judgments WHERE state = ?)"""
        self._reader.rows(sql, State.COUNTED, as_json(ids), State.WITHDRAWN)

    def imports(self) -> list[Import]:
        sql = "SELECT id, path, sheet, judgments FROM imports WHERE study = ? ORDER BY id"
        rows = self._reader.rows(sql, self.study)
        return [Import(number, Place(path, sheet), json.loads(ids)) for number, path, sheet, ids in rows]

    def add_import(self, place: Place, judgments: list[int]) -> None:
        self._reader.rows("INSERT INTO imports VALUES (NULL, ?, ?, ?, ?)", self.study, *place, as_json(judgments))

    def drop_imports(self, imports: Iterable[Import]) -> None:
        sql = "DELETE FROM imports WHERE id IN (SELECT value FROM json_each(?))"
        self._reader.rows(sql, as_json(each.id for each in imports))


def all_judgments(reader: Reader) -> Iterator[tuple[int, str, State, int | None, Vote]]:
    """The id, study, state, correcting judgment and content of each, oldest first."""
    for number, study, state, corrected_by, *vote in reader.rows(
        f"SELECT id, study, state, corrected_by, {_VOTE} FROM judgments ORDER BY id"
    ):
        yield number, study, State(state), corrected_by, Vote._make(vote)


def last_judgment(reader: Reader, up_to: int = 2**62) -> tuple[int, str]:
    """The id and token of the latest in any study, or of the latest up to an id."""
    sql = "SELECT id, token FROM judgments WHERE id <= ? ORDER BY id DESC LIMIT 1"
    return reader.rows(sql, up_to).fetchone() or (0, "")


def studies(reader: Reader) -> list[str]:
    """The studies that have judgments."""
    return reader.values("SELECT DISTINCT study FROM judgments WHERE state = ? ORDER BY study", State.COUNTED)


def judgment_files(reader: Reader) -> dict[str, int]:
    """How many judgments each file holds, by its stored path."""
    return dict(reader.rows("SELECT path, sum(json_array_length(judgments)) FROM imports GROUP BY path"))
