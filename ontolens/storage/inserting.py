"""Inserting many rows with one statement, which takes half the time of a statement for each."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain, islice

_AT_ONCE = 100


def insert(connection: sqlite3.Connection, into: str, rows: Iterable[Sequence[object]]) -> None:
    """`into` is the statement up to VALUES.

    Give it a conflict clause such as OR FAIL. With the default, SQLite keeps a journal in order to undo each statement.
    """
    remaining = iter(rows)
    while batch := list(islice(remaining, _AT_ONCE)):
        row = f"({','.join('?' * len(batch[0]))})"
        if len(batch) == _AT_ONCE:
            connection.execute(f"{into} VALUES {','.join([row] * _AT_ONCE)}", list(chain.from_iterable(batch)))
        else:  # A statement for each length would crowd out the other prepared ones.
            connection.executemany(f"{into} VALUES {row}", batch)
