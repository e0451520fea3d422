"""Telling whether each file is new, already known, changed, or a known one that has moved."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ontolens.adding.finding import Files, Found
from ontolens.adding.parts import Part, Parts
from ontolens.adding.recutting import refuse_losses
from ontolens.errors import OntolensError, listed
from ontolens.files import content_hash, located
from ontolens.images.reading import UnreadableImageError, count_pages
from ontolens.progress import track
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, is_survey_file


class Fingerprint(NamedTuple):
    size: int
    modified: int
    content_hash: str
    pages: int


class Arrival(NamedTuple):
    """One page of one file, or a chip of it."""

    file: Found
    record: ImageRecord
    earlier: ImageRecord | None
    is_amplitude: bool = False


def fingerprint_files(reader: Reader, files: Files) -> tuple[dict[str, Fingerprint], dict[str, str]]:
    """A fingerprint or a fault for each file. One with its stored size and time is not read again."""
    fingerprints, faults, at_path = {}, {}, _images_at(reader, files)
    for stored, file in track(files.items(), len(files), "Checking files"):
        try:
            status, known = file.path.stat(), at_path[stored]
            if known and (known[0].size, known[0].modified) == (status.st_size, status.st_mtime_ns):
                # Some pages may have been removed, so only a file of one page is sure to be whole.
                digest, pages = str(known[0].content_hash), _pages(file.path) if "#" in known[0].name else 1
            else:
                digest, pages = content_hash(file.path), _pages(file.path)
            fingerprints[stored] = Fingerprint(status.st_size, status.st_mtime_ns, digest, pages)
        except UnreadableImageError as error:
            faults[stored] = str(error)
        except OSError as error:
            faults[stored] = f"{file.path} cannot be read: {error.strerror}."
    return fingerprints, faults


def _pages(path: Path) -> int:
    """Of a survey file, one layer is read."""
    return 1 if is_survey_file(path.name) else count_pages(path)


def _images_at(reader: Reader, files: Files) -> dict[str, list[ImageRecord]]:
    """Each file's stored images, by page. Reading all is faster than asking for a good part, file by file."""
    if 4 * len(files) < reader.image_count():
        return {stored: reader.images_at(stored) for stored in files}
    found: dict[str, list[ImageRecord]] = {stored: [] for stored in files}
    for image in sorted(reader.all_images(), key=lambda image: image.page or 0):
        if image.path in found:
            found[image.path].append(image)
    return found


def has_changed(root: Path, image: ImageRecord) -> bool:
    """Whether the image's file is there, with other content than was added."""
    path = located(root, str(image.path))
    try:
        status = path.stat()
        is_as_recorded = (status.st_size, status.st_mtime_ns) == (image.size, image.modified)
        return (
            not is_as_recorded
            and _hash_once(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns) != image.content_hash
        )
    except OSError:
        return False


@lru_cache(maxsize=64)
def _hash_once(path: Path, *_version: int) -> str:
    """Each of a source's chips asks."""
    return content_hash(path)


class Identities:
    """Adds to `faults` why a file gives no images."""

    def __init__(self, reader: Reader, parts: Parts, faults: dict[str, str]) -> None:
        self._reader, self._parts, self._faults = reader, parts, faults
        self.replaced: dict[str, list[ImageRecord]] = {}
        """The images that a file no longer gives, by its stored path."""
        self._names_given: set[str] = set()
        self._moved: set[str | None] = set()

    def arrivals(self, files: Files, fingerprints: dict[str, Fingerprint]) -> Iterable[Arrival]:
        known = self._earlier_images(files, fingerprints)
        for stored, file in files.items():
            fingerprint, parts = fingerprints.get(stored), None
            if fingerprint and stored not in self._faults:
                try:
                    parts = self._parts.of(stored, file, fingerprint.content_hash, fingerprint.pages, known[stored])
                except UnreadableImageError as error:
                    self._faults[stored] = str(error)
            if fingerprint and parts:
                yield from self._of_file(stored, file, fingerprint, parts, known[stored])
            elif not known[stored]:  # It stands in while a table is read.
                yield Arrival(file, ImageRecord(0, self._name(file, stored, "", None), stored, 0), None)

    def _of_file(
        self, stored: str, file: Found, fingerprint: Fingerprint, parts: list[Part], known: list[ImageRecord]
    ) -> Iterator[Arrival]:
        size, modified, digest, pages = fingerprint
        is_layered = is_survey_file(stored)
        if not is_layered and (lost := [image.name for image in known if (image.page or 0) >= pages]):
            raise OntolensError(f"{file.path} has fewer pages than it had. First `remove` {listed(lost)}.")
        earlier = {(image.page, image.chip): image for image in known}
        namesakes = {0 if is_layered else image.page: image for image in known}
        names, changed = dict[int, str](), []
        for page, window, facts, is_amplitude in parts:
            if page not in names:
                mark = f"#{page + 1}" if pages > 1 else ""
                names[page] = self._name(file, stored, mark, namesakes.get(0 if is_layered else page))
            chip = window.text if window else None
            before = earlier.pop((page, chip), None)
            record = (before or ImageRecord(0, ""))._replace(
                name=names[page] + (window.mark if window else ""),
                path=stored,
                page=page,
                size=size,
                modified=modified,
                content_hash=digest,
                chip=chip,
                **facts,
            )
            if before and chip and before.content_hash != digest:
                changed.append((before, record))
            yield Arrival(file, record, before, is_amplitude)
        if earlier or changed:
            self.replaced[stored] = list(earlier.values())
            refuse_losses(self._reader, self.replaced[stored], changed)

    def _earlier_images(self, files: Files, fingerprints: dict[str, Fingerprint]) -> dict[str, list[ImageRecord]]:
        """Annotations follow the picture, so that renumbering files leaves each with its own."""
        at_path = _images_at(self._reader, files)
        digests = {stored: each.content_hash for stored, each in fingerprints.items()}
        unsettled = [each for each in digests if not at_path[each] or at_path[each][0].content_hash != digests[each]]
        arrived: dict[str, list[ImageRecord]] = {}
        unsettled = [each for each in unsettled if self._reader.paths_with_content(digests[each])]
        for same_name in (True, False):  # Among copies, a file that kept its name has first claim.
            for stored in unsettled:
                if stored not in arrived and (images := self._moved_to(stored, digests, same_name)):
                    arrived[stored] = images
        for stored, images in arrived.items():
            if at_path[stored] and stored not in self._moved:
                raise OntolensError(
                    f"{files[stored].path} now holds the picture that was {images[0].name}, and its own is gone."
                    " `remove` whichever of the two has the annotations that you do not want, and add again."
                )
        return {stored: arrived.get(stored, [] if stored in self._moved else at_path[stored]) for stored in files}

    def _moved_to(self, stored: str, digests: dict[str, str], same_name: bool) -> list[ImageRecord]:
        for path in self._reader.paths_with_content(digests[stored]):
            if (PurePosixPath(path).name == PurePosixPath(stored).name) == same_name and path not in self._moved:
                file = located(self._reader.root, path)
                if not file.is_file() or (digests.get(path) or content_hash(file)) != digests[stored]:
                    self._moved.add(path)
                    return self._reader.images_at(path)
        return []

    def _is_taken(self, name: str) -> bool:
        return name in self._names_given or not self._moved.issuperset(self._reader.paths_named(name))

    def _name(self, file: Found, stored: str, page: str, earlier: ImageRecord | None) -> str:
        """The name that the file came with, made longer by its parent folders until it is unique."""
        if earlier and earlier.path == stored:
            return earlier.source_name
        name, copy = file.name, 1
        folders: list[str] | None = None
        while self._is_taken(name + page):
            if folders is None:
                folders = list(Path(file.path).resolve().parts[1 : -len(PurePosixPath(file.name).parts)])
            copy += not folders
            name = f"{folders.pop()}/{name}" if folders else f"{copy}/{file.name}"
        self._names_given.add(name + page)
        return name + page
