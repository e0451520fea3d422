"""Asking each worker for the nearest of its share of a collection."""

from collections.abc import Sequence

import numpy as np

from ontolens.cache.vectors import Space
from ontolens.cache.view import View
from ontolens.cluster import shards
from ontolens.cluster.connection import Cluster, WorkerLostError
from ontolens.cluster.shards import Question
from ontolens.cluster.spreading import Spread
from retrieval.candidates import Candidates
from retrieval.index import Rows

_ATTEMPTS = 5


def shortlists(
    cluster: Cluster, view: View, space: Space, candidates: Candidates, questions: Sequence[Question], k: int
) -> list[Rows]:
    """For each question, a few candidates that include its k nearest and their ties."""
    spread, attempts = Spread(cluster, view, space), _ATTEMPTS
    while True:
        try:
            return _ask(cluster, spread, candidates, questions, k)
        except WorkerLostError:
            cluster.cancel()
            if not (attempts := attempts - 1):
                raise


def _ask(cluster: Cluster, spread: Spread, candidates: Candidates, questions: Sequence[Question], k: int) -> list[Rows]:
    workers = cluster.workers(afresh=True)
    held, tasks = spread.catch_up(workers), []
    for address, worker in workers.items():
        own = [shard for shard in held if shard.worker == address]
        for thread in range(min(worker.threads, len(own))):
            share = {shard: shards.own_bits(shard, candidates.bits) for shard in own[thread :: worker.threads]}
            tasks.append(cluster.submit(shards.shortlists, share, questions, k, worker=address))
    found = [[np.empty(0, np.int64)] * len(questions)]
    for address, rows in map(cluster.reply, tasks):
        if rows is None:
            raise WorkerLostError(f"The worker {address} keeps losing its vectors. Run the command again.")
        found.append(rows)
    return [np.sort(np.concatenate(each)) for each in zip(*found, strict=True)]
