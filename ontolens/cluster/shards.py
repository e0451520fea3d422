"""The vectors that a worker holds in its memory between searches, and its part of a search."""

import mmap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontolens.cluster.calls import keep_apart
from retrieval import index
from retrieval.index import Floats, Rows, Singles


class Shard(NamedTuple):
    """The vectors that were in a span of rows at one revision.

    A row's vector never changes, and a row that is given up is never used again. So a shard holds all that any later
    revision of the same history has in its span.
    """

    owner: str
    """The collection's folder."""
    space: str
    token: str
    """Of the revision."""
    first: int
    end: int
    vectors: int
    size: int
    """In bytes."""
    worker: str = ""
    """Its address. Several workers may share a process."""


class Question(NamedTuple):
    points: Floats
    left_out: list[int]
    """Rows."""


_held: dict[Shard, tuple[NDArray[np.int32], Singles]] = {}


def held(worker: str | None = None) -> list[Shard]:
    return [shard for shard in list(_held) if worker in (None, shard.worker)]


def store(shard: Shard, offsets: NDArray[np.int32], vectors: Singles) -> None:
    """`offsets` has each vector's row, less the shard's first."""
    # A mapping of its own goes back to the system when it is dropped. The heap would not, and Dask would count it.
    mapped = np.frombuffer(mmap.mmap(-1, vectors.nbytes, access=mmap.ACCESS_COPY), np.float32).reshape(vectors.shape)
    mapped[:] = vectors
    _held[shard] = offsets, mapped


def drop(shards: Sequence[Shard]) -> int:
    """Gives the bytes freed."""
    return sum(shard.size for shard in shards if _held.pop(shard, None))


def unload(owner: str | None) -> int:
    return drop([shard for shard in held() if owner in (None, shard.owner)])


def own_bits(shard: Shard, bits: NDArray[np.uint64]) -> bytes:
    """The bytes of a bitmap of all rows that cover the shard's."""
    return bits.view(np.uint8)[shard.first // 8 : (shard.end + 7) // 8].tobytes()


def shortlists(shards: dict[Shard, bytes], questions: Sequence[Question], k: int) -> list[Rows] | None:
    """For each question, a few of the rows whose bit is set, which include its k nearest and their ties.

    None if a shard is not here.
    """
    keep_apart("faiss", "torch")
    found: list[list[tuple[Rows, Singles]]] = [[] for _ in questions]
    for shard, bits in shards.items():
        if (content := _held.get(shard)) is None:
            return None
        offsets, vectors = content
        passing = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")[shard.first % 8 :].view(np.bool_)
        places = np.flatnonzero(passing[offsets])
        for question, near in zip(questions, found, strict=True):
            own = [row - shard.first for row in question.left_out if shard.first <= row < shard.end]
            chosen = _nearest(vectors, places[~np.isin(offsets[places], own)] if own else places, question.points, k)
            near.append((offsets[chosen].astype(np.int64) + shard.first, vectors[chosen]))
    return [_merged(near, question.points, k) for question, near in zip(questions, found, strict=True)]


def _merged(near: Sequence[tuple[Rows, Singles]], points: Floats, k: int) -> Rows:
    rows, vectors = map(np.concatenate, zip(*near, strict=True))
    return np.asarray(rows[_nearest(vectors, np.arange(len(rows)), points, k)])


def _nearest(vectors: Singles, places: Rows, points: Floats, k: int) -> Rows:
    return np.unique(np.concatenate([index.shortlist(vectors, places, point, k) for point in points]))
