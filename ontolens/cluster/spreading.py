"""Bringing the shards on the workers up to date with one revision of a collection."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from ontolens.cache.vectors import Space
from ontolens.cache.view import View
from ontolens.cluster import ClusterError, shards
from ontolens.cluster.connection import Cluster, Task, Worker
from ontolens.cluster.shards import Shard
from ontolens.exporting.history import NATIVE_REVISIONS
from ontolens.progress import track
from ontolens.storage.image_queries import decode_vector
from ontolens.storage.learned import learned

SHARD_BYTES = 8_000_000  # Dask warns of a task of more than 10 MB.
MOST_SCRAPS = 32  # The small shards that appends leave at the end. More are sent again as one.
_MEMORY_SHARE = 0.6  # Dask warns at 70% of a worker's limit, and pauses it at 80%.
_SENT_AT_ONCE = 4


class Spread:
    def __init__(self, cluster: Cluster, view: View, space: Space) -> None:
        self._cluster, self._view, self._space = cluster, view, space
        self._owner = str(view.reader.root)
        # A revision that came from an export has its token in other collections too, where the rows differ.
        self._tokens = view.reader.values(
            f"SELECT token FROM revisions WHERE number IN {NATIVE_REVISIONS} ORDER BY number"
        )
        stored = learned(view.reader)
        self._spaces = [f"{view.dimension} {digest}" for digest in ("", stored.digest if stored else "")]
        self._name = self._spaces[space.is_learned]
        self._row_bytes = 4 * len(space.place(np.zeros(view.dimension))) + 4

    def catch_up(self, workers: dict[str, Worker]) -> list[Shard]:
        """Drop what is outdated and send what is missing. Each image is in just one of the shards that it gives."""
        cluster = self._cluster
        tasks = [cluster.submit(shards.held, address, worker=address) for address in workers]
        held: list[Shard] = [shard for task in tasks for shard in cluster.reply(task).value]
        most_rows = max(1, min(SHARD_BYTES // self._row_bytes, math.ceil(self._view.row_count / len(workers) / 4)))
        kept, loads = self._worth_keeping(held, most_rows), dict.fromkeys(workers, 0)
        outdated = set(filter(self._is_ours, held)).difference(kept)
        for address in {shard.worker for shard in outdated}:
            own = [shard for shard in outdated if shard.worker == address]
            cluster.reply(cluster.submit(shards.drop, own, worker=address))
        for shard in set(held) - outdated:
            loads[shard.worker] += shard.size
        missing = self._allotted(list(self._gaps(kept, most_rows)), workers, loads)
        self._send(missing)
        return kept + missing

    def _is_ours(self, shard: Shard) -> bool:
        """Those of the other distance, plain or learned, are left to a search by that one."""
        return shard.owner == self._owner and (shard.space == self._name or shard.space not in self._spaces)

    def _worth_keeping(self, held: Sequence[Shard], most_rows: int) -> list[Shard]:
        """In order of rows, and with no overlap, which two searches at once may leave."""
        tokens, kept, end = set(self._tokens), [], 0
        for shard in sorted(held, key=lambda each: (each.first, each)):
            is_good = (shard.owner, shard.space) == (self._owner, self._name) and shard.token in tokens
            if is_good and shard.first >= end and 2 * self._images_in(shard.first, shard.end) >= shard.vectors:
                kept.append(shard)
                end = shard.end
        scraps = len(list(takewhile(lambda shard: 4 * (shard.end - shard.first) < most_rows, reversed(kept))))
        return kept[:-scraps] if scraps > MOST_SCRAPS else kept

    def _images_in(self, first: int, end: int) -> int:
        return int(np.count_nonzero(self._view.images[first:end]))

    def _gaps(self, kept: Sequence[Shard], most_rows: int) -> Iterator[Shard]:
        starts, ends = [1, *(each.end for each in kept)], [*(each.first for each in kept), self._view.row_count]
        for start, stop in zip(starts, ends, strict=True):
            for first in range(start, stop, most_rows):
                if count := self._images_in(first, end := min(stop, first + most_rows)):
                    yield Shard(self._owner, self._name, self._tokens[-1], first, end, count, count * self._row_bytes)

    def _allotted(self, missing: Sequence[Shard], workers: dict[str, Worker], loads: dict[str, int]) -> list[Shard]:
        """Each goes to the worker that holds least, of those with room for it."""
        rooms = {address: _MEMORY_SHARE * each.memory or math.inf for address, each in workers.items()}
        free, allotted = sum(max(0, rooms[each] - loads[each]) for each in workers), []
        for shard in missing:
            if not (able := [each for each in workers if loads[each] + shard.size <= rooms[each]]):
                raise ClusterError(
                    f"The workers have room for {free / 1e6:,.0f} MB more of vectors, at {_MEMORY_SHARE:.0%} of their"
                    f" memory limits, and this search needs {sum(each.size for each in missing) / 1e6:,.0f} MB."
                    " Add workers, or free another collection's vectors with `search --unload`."
                )
            chosen = min(able, key=loads.__getitem__)
            allotted.append(shard._replace(worker=chosen))
            loads[chosen] += shard.size
        return allotted

    def _send(self, missing: Sequence[Shard]) -> None:
        """From the database, a few at a time."""
        running: deque[Task] = deque()
        for shard in track(missing, len(missing), "Sending shards"):
            if len(running) == _SENT_AT_ONCE:
                self._cluster.reply(running.popleft())
            running.append(self._cluster.submit(shards.store, shard, *self._read(shard), worker=shard.worker))
        for task in running:
            self._cluster.reply(task)

    def _read(self, shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        dimension, cursor = self._view.dimension, self._view.reader.vectors_from(shard.first)
        rows, blobs = zip(
            *(each for each in cursor.fetchmany(shard.end - shard.first) if each[0] < shard.end), strict=True
        )
        cursor.close()
        if not self._space.is_learned and sum(map(len, blobs)) == 4 * dimension * len(blobs):
            vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimension)
        else:
            given = np.array([decode_vector(each, dimension) for each in blobs], np.float64)
            vectors = self._space.place(given).astype(np.float32, order="C")
        return (np.array(rows) - shard.first).astype(np.int32), vectors
