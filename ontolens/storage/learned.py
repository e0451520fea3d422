"""The learned distance: a projection, and what it was fitted to."""

import json
from typing import NamedTuple

import numpy as np

from ontolens.storage.queries import as_json
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontology.terms import Term
from retrieval.learning import Projection


class Learned(NamedTuple):
    by: list[Term]
    digest: str
    """Of the examples' vectors and classes. Empty once nothing can be learned from them any more."""
    examples: int = 0
    classes: int = 0


def learned(reader: Reader) -> Learned | None:
    stored = reader.setting("learned")
    return Learned(**stored) if stored else None


def projection(reader: Reader) -> Projection:
    rows = np.frombuffer(reader.value("SELECT data FROM projection"), "<f8").reshape(reader.setting("dimension"), -1)
    return Projection(rows[:, 0].copy(), rows[:, 1:].copy())


def examples(reader: Reader) -> list[int]:
    ids: list[int] = json.loads(reader.value("SELECT examples FROM projection") or "[]")
    return ids


def store(writer: Writer, what: Learned | None, fit: tuple[list[int], Projection] | None = None) -> None:
    writer.set_setting("learned", what and what._asdict())
    writer.rows("DELETE FROM projection")
    if fit:
        data = np.column_stack([fit[1].centre, fit[1].matrix]).astype("<f8").tobytes()
        writer.rows("INSERT INTO projection VALUES (?, ?)", as_json(fit[0]), data)
