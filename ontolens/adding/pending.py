"""Vectors that are not in the collection, but wait in the cache so that no image is described twice."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ontolens.batches import batched
from ontolens.cache.memo import Memo
from ontolens.images.describing import Job, describe_files
from ontolens.plugins.plugin import PluginError
from ontolens.progress import track
from ontolens.scratch import Spool
from ontolens.storage.records import VectorRecord
from retrieval.descriptors.base import Descriptor

_KEPT_AT_ONCE = 64


class Pending(Memo):
    def __init__(self, cache: Path) -> None:
        super().__init__(cache, "pending", len(VectorRecord._fields))

    def vector(self, job: Job) -> VectorRecord | None:
        return self.vectors([job.made_from]).get(job.made_from)

    def vectors(self, made_from: Iterable[str]) -> dict[str, VectorRecord]:
        """Those that are at hand."""
        return {row[0]: VectorRecord(*row) for row in self.get_all(made_from)}

    def describe(
        self, descriptor: Descriptor, jobs: Spool[Job] | Sequence[Job]
    ) -> Iterator[tuple[Job, VectorRecord | str]]:
        """As `describe_files`, keeping the vectors."""
        results = (each for batch in batched(jobs) for each in describe_files(descriptor, batch))
        fresh = []
        try:
            for job, result in track(results, len(jobs), "Describing images"):
                if not isinstance(result, str):
                    fresh.append(result)
                if len(fresh) == _KEPT_AT_ONCE:
                    self.put(fresh)
                    fresh.clear()
                yield job, result
        finally:
            self.put(fresh)


@contextmanager
def pending_in(cache: Path) -> Iterator[Pending]:
    with closing(Pending(cache)) as pending:
        try:
            yield pending
        except PluginError:
            pending.clear()  # The function will be mended, probably under the same version.
            raise
