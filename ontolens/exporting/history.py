"""Revisions as exports know them. A restored one goes by the token that it had where it was made."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

from ontolens.storage.reader import Reader

_RESTORED = "restore "  # Begins the action, which ends in that token.
NATIVE_REVISIONS = f"(SELECT number FROM revisions WHERE action NOT LIKE '{_RESTORED}%')"


class Written(NamedTuple):
    number: int
    token: str
    time: str


def history(reader: Reader) -> list[Written]:
    return [
        Written(number, action.removeprefix(_RESTORED) if action.startswith(_RESTORED) else token, time)
        for number, token, action, time in reader.rows("SELECT number, token, action, time FROM revisions ORDER BY 1")
    ]


def record_restored(reader: Reader, numbers: Mapping[Written, int]) -> None:
    """These follow the revision of the write, so call this once it has stored its last vector."""
    row_count = (reader.value("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'") or 0) + 1
    for (_, token, time), number in numbers.items():
        row = (number, secrets.token_hex(8), _RESTORED + token, time, row_count)
        reader.rows("INSERT INTO revisions VALUES (?, ?, ?, ?, ?)", *row)
