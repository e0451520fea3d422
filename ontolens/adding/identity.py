"""Telling whether each file is new, already known, changed, or a known one that has moved."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ontolens.adding.finding import Files, Found
from ontolens.errors import OntolensError, listed
from ontolens.files import content_hash, located
from ontolens.images.reading import UnreadableImageError, count_pages
from ontolens.progress import track
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord


class Fingerprint(NamedTuple):
    size: int
    modified: int
    content_hash: str
    pages: int


class Arrival(NamedTuple):
    """One page of one file."""

    file: Found
    record: ImageRecord
    earlier: ImageRecord | None


def fingerprint_files(reader: Reader, files: Files) -> tuple[dict[str, Fingerprint], dict[str, str]]:
    """A fingerprint or a fault for each file. One with its stored size and time is not read again."""
    fingerprints, faults, at_path = {}, {}, _images_at(reader, files)
    for stored, file in track(files.items(), len(files), "Checking files"):
        try:
            status, known = file.path.stat(), at_path[stored]
            if known and (known[0].size, known[0].modified) == (status.st_size, status.st_mtime_ns):
                # Some pages may have been removed, so only a file of one page is sure to be whole.
                digest, pages = (str(known[0].content_hash), count_pages(file.path) if "#" in known[0].name else 1)
            else:
                digest, pages = content_hash(file.path), count_pages(file.path)
            fingerprints[stored] = Fingerprint(status.st_size, status.st_mtime_ns, digest, pages)
        except UnreadableImageError as error:
            faults[stored] = str(error)
        except OSError as error:
            faults[stored] = f"{file.path} cannot be read: {error.strerror}."
    return fingerprints, faults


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
        return not is_as_recorded and content_hash(path) != image.content_hash
    except OSError:
        return False


class Identities:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._names_given: set[str] = set()
        self._moved: set[str | None] = set()

    def arrivals(self, files: Files, fingerprints: dict[str, Fingerprint]) -> Iterable[Arrival]:
        known = self._earlier_images(files, fingerprints)
        for stored, file in files.items():
            size, modified, digest, pages = fingerprints.get(stored, (None, None, None, 1))
            earlier = {image.page: image for image in known[stored]}
            if digest and (lost := [image.name for image in known[stored] if (image.page or 0) >= pages]):
                raise OntolensError(f"{file.path} has fewer pages than it had. First `remove` {listed(lost)}.")
            for page in range(pages):
                before = earlier.get(page)
                record = (before or ImageRecord(0, ""))._replace(
                    name=self._name(file, stored, f"#{page + 1}" if pages > 1 else "", before),
                    path=stored,
                    page=page,
                    size=size,
                    modified=modified,
                    content_hash=digest,
                )
                yield Arrival(file, record, before)

    def _earlier_images(self, files: Files, fingerprints: dict[str, Fingerprint]) -> dict[str, list[ImageRecord]]:
        """Annotations follow the picture, so that renumbering files leaves each with its own."""
        at_path = _images_at(self._reader, files)
        digests = {stored: each.content_hash for stored, each in fingerprints.items()}
        unsettled = [each for each in digests if not at_path[each] or at_path[each][0].content_hash != digests[each]]
        arrived: dict[str, list[ImageRecord]] = {}
        unsettled = [each for each in unsettled if self._reader.images_with_content(digests[each])]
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
        for image in self._reader.images_with_content(digests[stored]):
            path = str(image.path)
            if (PurePosixPath(path).name == PurePosixPath(stored).name) == same_name and path not in self._moved:
                file = located(self._reader.root, path)
                if not file.is_file() or (digests.get(path) or content_hash(file)) != image.content_hash:
                    self._moved.add(path)
                    return self._reader.images_at(path)
        return []

    def _is_taken(self, name: str) -> bool:
        holder = self._reader.image_named(name)
        return name in self._names_given or (holder is not None and holder.path not in self._moved)

    def _name(self, file: Found, stored: str, page: str, earlier: ImageRecord | None) -> str:
        """The name that the file came with, made longer by its parent folders until it is unique."""
        if earlier and earlier.path == stored:
            return earlier.name
        name, copy = file.name, 1
        folders: list[str] | None = None
        while self._is_taken(name + page):
            if folders is None:
                folders = list(Path(file.path).resolve().parts[1 : -len(PurePosixPath(file.name).parts)])
            copy += not folders
            name = f"{folders.pop()}/{name}" if folders else f"{copy}/{file.name}"
        self._names_given.add(name + page)
        return name + page
