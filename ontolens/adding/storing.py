"""Storing the images of an `add`, with new vectors for those that need them."""

from collections.abc import Container, Iterable

from ontolens.adding.identity import Arrival
from ontolens.adding.pending import Pending
from ontolens.adding.recipes import job_for, made_from
from ontolens.adding.report import AddReport
from ontolens.batches import batched
from ontolens.images.describing import Job, check_length
from ontolens.scratch import Spool
from ontolens.storage.writer import Writer
from retrieval.descriptors.base import Descriptor

_VECTORS_AT_ONCE = 1000

Jobs = Spool[tuple[Job, str]]
"""Each with the stored path of its file."""


class Storing:
    def __init__(self, writer: Writer, pending: Pending, descriptor: Descriptor, resolution: float | None) -> None:
        self._writer, self._pending, self._descriptor, self._resolution = writer, pending, descriptor, resolution
        # A new descriptor or version replaces every vector, so any one tells whether the stored length still holds.
        stored = writer.value("SELECT made_from FROM vectors LIMIT 1") or ""
        is_same = stored.startswith(f"{descriptor.name} {descriptor.version} ")
        self._length: int = writer.setting("dimension") if is_same else 0

    def missing(self, arrivals: Iterable[Arrival]) -> Jobs:
        """The jobs for the vectors that are due and not at hand."""
        jobs = Jobs()
        for batch in batched(arrivals):
            due = self._due(batch)
            known = self._pending.known(due.values())
            jobs.extend(self._job(batch[place]) for place, key in due.items() if key not in known)
        return jobs

    def store(self, arrivals: Iterable[Arrival], report: AddReport) -> Jobs:
        """Store and count the images, and store those of their new vectors that are at hand. Gives the `missing`."""
        writer, jobs = self._writer, Jobs()
        for batch in batched(arrivals):
            due = self._due(batch)
            _count(report, batch, due)
            new_ids = iter(writer.put_images(record for _, record, earlier, _ in batch if record != earlier))
            ids = [record.id if record == earlier else next(new_ids) for _, record, earlier, _ in batch]
            for some in batched(due.items(), _VECTORS_AT_ONCE):
                vectors = self._pending.vectors(key for _, key in some)
                jobs.extend(self._job(batch[place]) for place, key in some if key not in vectors)
                for place, key in some:
                    if key in vectors:
                        self._length = self._length or len(vectors[key].data) // 4
                        check_length(
                            self._descriptor, batch[place].record.name, len(vectors[key].data) // 4, self._length
                        )
                if vectors:
                    writer.put_vectors({ids[place]: vectors[key] for place, key in some if key in vectors})
                    writer.set_setting("dimension", self._length)
        return jobs

    def _due(self, arrivals: list[Arrival]) -> dict[int, str]:
        """What each new vector is to be made from, by the place of its arrival."""
        stored = self._writer.all_made_from(each.earlier.id for each in arrivals if each.earlier)
        wanted = (made_from(each.record, self._descriptor, self._resolution) for each in arrivals)
        return {place: key for place, key in enumerate(wanted) if stored.get(arrivals[place].record.id) != key}

    def _job(self, arrival: Arrival) -> tuple[Job, str]:
        file, record, *_ = arrival
        return job_for(record, file.location, self._descriptor, self._resolution), str(record.path)


def _count(report: AddReport, arrivals: list[Arrival], due: Container[int]) -> None:
    for place, (_, record, earlier, _) in enumerate(arrivals):
        if earlier is None:
            report.added += 1
        elif place in due:
            report.changed += 1
        elif earlier.path != record.path:
            report.moved += 1
        else:
            report.unchanged += 1
