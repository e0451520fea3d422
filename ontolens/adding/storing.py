"""Storing the images of an `add`, with new vectors for those that need them."""

from collections.abc import Iterable, Sequence

from ontolens.adding.identity import Arrival
from ontolens.adding.pending import Pending
from ontolens.adding.recipes import job_for, made_from
from ontolens.adding.report import AddReport
from ontolens.images.describing import Job
from ontolens.storage.writer import Writer
from retrieval.descriptors.base import Descriptor

_VECTORS_AT_ONCE = 1000


class Storing:
    def __init__(
        self, writer: Writer, arrivals: Sequence[Arrival], descriptor: Descriptor, resolution: float | None
    ) -> None:
        self._writer, self._arrivals, self._descriptor, self._resolution = writer, arrivals, descriptor, resolution
        stored = writer.all_made_from(each.earlier.id for each in arrivals if each.earlier)
        wanted = (made_from(each.record, descriptor, resolution) for each in arrivals)
        self._due = {place: key for place, key in enumerate(wanted) if stored.get(arrivals[place].record.id) != key}
        """What each new vector is to be made from, by the place of its arrival."""

    def report(self) -> AddReport:
        report = AddReport()
        for place, (_, record, earlier, _) in enumerate(self._arrivals):
            if earlier is None:
                report.added += 1
            elif place in self._due:
                report.changed += 1
            elif earlier.path != record.path:
                report.moved += 1
            else:
                report.unchanged += 1
        return report

    def missing(self, pending: Pending) -> dict[Job, str]:
        """The jobs for the vectors that are not at hand, with their stored paths."""
        known = pending.known(self._due.values())
        return self._jobs(place for place, key in self._due.items() if key not in known)

    def store(self, pending: Pending) -> dict[Job, str]:
        """Store the images, and those of their new vectors that are at hand. Gives what is `missing`."""
        writer, due, lacking = self._writer, list(self._due.items()), []
        new_ids = iter(writer.put_images(record for _, record, earlier, _ in self._arrivals if record != earlier))
        ids = [record.id if record == earlier else next(new_ids) for _, record, earlier, _ in self._arrivals]
        for start in range(0, len(due), _VECTORS_AT_ONCE):
            batch = due[start : start + _VECTORS_AT_ONCE]
            vectors = pending.vectors(key for _, key in batch)
            lacking += [place for place, key in batch if key not in vectors]
            if vectors:
                writer.put_vectors({ids[place]: vectors[key] for place, key in batch if key in vectors})
                writer.set_setting("dimension", len(next(iter(vectors.values())).data) // 4)
        return self._jobs(lacking)

    def _jobs(self, places: Iterable[int]) -> dict[Job, str]:
        return {
            job_for(record, file.path, self._descriptor, self._resolution): str(record.path)
            for file, record, *_ in map(self._arrivals.__getitem__, places)
        }
