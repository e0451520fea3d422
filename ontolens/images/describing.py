"""Computing the vectors of many images, on every core."""

import importlib.util
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from complexity.dynamic_range import Levels
from ontolens.errors import OntolensError
from ontolens.files import remembered_hash
from ontolens.images.loading import read_image
from ontolens.images.reading import UnreadableImageError, decoding
from ontolens.images.workers import in_batches, is_on_cluster
from ontolens.plugins import registry
from ontolens.plugins.plugin import PluginError, blaming
from ontolens.storage.records import VectorRecord
from ontolens.storage.windows import Window
from retrieval.descriptors import DESCRIPTORS
from retrieval.descriptors.base import Descriptor, Vectors
from retrieval.picture import Picture

MOST_RESAMPLING = 16


class Job(NamedTuple):
    made_from: str
    """All that decides the vector, with the file's content hash in it."""
    path: str
    """Absolute. Plain text is many times quicker to make and to send than a Path."""
    page: int
    window: Window | None
    size: int
    levels: Levels | None
    zoom: float

    @property
    def image(self) -> str:
        """For messages."""
        return self.path + f"#{self.page + 1}" * bool(self.page) + (self.window.mark if self.window else "")


def descriptor_named(name: str) -> Descriptor:
    if name in DESCRIPTORS:
        return DESCRIPTORS[name]
    if not isinstance(name, str):
        raise OntolensError("Give the descriptor's name. `register_descriptor` gives one to a function of your own.")
    if plugin := registry.find("descriptor", name):
        return Descriptor(name, plugin.version, plugin.vector, at_ground_resolution=plugin.at_ground_resolution)
    from ontology.lexicon import did_you_mean  # It loads Oxigraph, which no worker needs.

    names = ["auto", *DESCRIPTORS, *registry.names("descriptor")]
    raise OntolensError(
        f"There is no descriptor {name!r} here.{did_you_mean(name, names)} If it is a plug-in,"
        f" {registry.HOW_TO_PLUG_IN}. Or choose another with `add --descriptor`: {', '.join(names)}."
    )


def check_length(descriptor: Descriptor, image: str, length: int, others: int) -> None:
    """Only a plug-in can fail this."""
    if length != others:
        raise PluginError(
            f"{image}: The descriptor {descriptor.name!r} gave {length:,} numbers, and {others:,} for other images."
            " It must give as many for every image, and have a new version whenever it changes."
        )


def zoom_for(descriptor: Descriptor, pixel_size: float | None, ground_resolution: float | None) -> float:
    """The factor that brings an image to the collection's ground resolution."""
    if not (descriptor.at_ground_resolution and pixel_size and ground_resolution):
        return 1.0
    if not 1 / MOST_RESAMPLING <= pixel_size / ground_resolution <= MOST_RESAMPLING:
        raise OntolensError(
            f"A pixel size of {pixel_size:g} m is more than {MOST_RESAMPLING} times off this collection's"
            f" {ground_resolution:g} m. Check that it is in metres, or use another collection."
        )
    return pixel_size / ground_resolution


def describe_picture(descriptor: Descriptor, picture: Picture, zoom: float, name: str = "The query") -> Vectors:
    prepared = [_prepare(descriptor, picture, zoom, name)]
    ((vector, _),) = in_batches(descriptor.finish, prepared, 0, network=_needs_network(descriptor))
    return vector


def describe_files(descriptor: Descriptor, jobs: Sequence[Job]) -> Iterator[tuple[Job, VectorRecord | str]]:
    """Each job with its vector, or with the reason why its file cannot be read."""
    work = partial(_describe_batch, descriptor, is_on_cluster())
    results = in_batches(work, jobs, sum(job.size for job in jobs), network=_needs_network(descriptor))
    length = 0
    for job, result in zip(jobs, results, strict=True):
        if not isinstance(result, str):
            length = length or len(result.data) // 4
            check_length(descriptor, job.image, len(result.data) // 4, length)
        yield job, result


def _needs_network(descriptor: Descriptor) -> bool:
    """Refuses if the descriptor's packages are missing."""
    if missing := [module for module in descriptor.modules if importlib.util.find_spec(module) is None]:
        raise OntolensError(
            f"The {descriptor.name} descriptor needs {' and '.join(missing)}."
            f' In the ontolens folder, run: pip install ".[{descriptor.extra}]"'
        )
    return descriptor.embed is not None


def _prepare(descriptor: Descriptor, picture: Picture, zoom: float, name: str) -> Vectors:
    with blaming(name):
        return descriptor.prepare(picture.scaled(zoom))


def _describe_batch(descriptor: Descriptor, is_elsewhere: bool, jobs: Sequence[Job]) -> list[VectorRecord | str]:
    results: dict[int, VectorRecord | str] = {}
    readable, prepared = [], []
    for place, job in enumerate(jobs):
        try:
            if is_elsewhere:
                _check_content(job)
            picture = read_image(Path(job.path), job.page, job.window).picture(job.levels)
        except UnreadableImageError as error:
            results[place] = str(error)
            continue
        readable.append((place, picture.intensity_range()))
        prepared.append(_prepare(descriptor, picture, job.zoom, job.image))
    finished = descriptor.finish(prepared) if prepared else []
    for (place, levels), (vector, extras) in zip(readable, finished, strict=True):
        packed = vector.astype("<f4").tobytes(), extras.astype("<f2").tobytes()
        results[place] = VectorRecord(jobs[place].made_from, *levels, *packed)
    return [results[place] for place in range(len(jobs))]


def _check_content(job: Job) -> None:
    """Another machine may have another file at the same path."""
    with decoding(job.path):
        digest = remembered_hash(job.path)
    if digest not in job.made_from:
        raise UnreadableImageError(f"{job.path} has other content than the file that was to be added.")
