"""Telling whether each file is new, already known, changed, or a known one that has moved."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ontolens.adding.finding import Files, Found
from ontolens.adding.parts import Part, Parts
from ontolens.adding.recutting import refuse_losses
from ontolens.errors import OntolensError, listed
from ontolens.files import content_hash, located, remembered_hash
from ontolens.images.reading import UnreadableImageError, count_pages, is_still
from ontolens.scratch import Shelf, Spool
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


def fingerprint_files(
    reader: Reader, files: Iterable[tuple[str, Found]], faults: dict[str, str]
) -> Iterator[tuple[str, Fingerprint]]:
    """A file that has none gets a fault. One with its stored size and time is not read again."""
    for stored, file in files:
        path, known = file.path, reader.images_at(stored)
        try:
            status = path.stat()
            if known and (known[0].size, known[0].modified) == (status.st_size, status.st_mtime_ns):
                # Some pages may have been removed, so only a file of one page is sure to be whole.
                digest, pages = str(known[0].content_hash), _pages(path) if "#" in known[0].name else 1
            else:
                digest, pages = content_hash(path), _pages(path)
            yield stored, Fingerprint(status.st_size, status.st_mtime_ns, digest, pages)
        except UnreadableImageError as error:
            faults[stored] = str(error)
        except OSError as error:
            faults[stored] = f"{path} cannot be read: {error.strerror}."


def _pages(path: Path) -> int:
    """Of a survey file, one layer is read."""
    return 1 if is_survey_file(path.name) or is_still(path) else count_pages(path)


def has_changed(root: Path, image: ImageRecord) -> bool:
    """Whether the image's file is there, with other content than was added."""
    path = located(root, str(image.path))
    try:
        status = path.stat()
        is_as_recorded = (status.st_size, status.st_mtime_ns) == (image.size, image.modified)
        return not is_as_recorded and remembered_hash(path) != image.content_hash
    except OSError:
        return False


class Identities:
    """Adds to `faults` why a file gives no images."""

    def __init__(self, reader: Reader, parts: Parts, faults: dict[str, str]) -> None:
        self._reader, self._parts, self._faults = reader, parts, faults
        self.replaced: dict[str, list[int]] = {}
        """The images that a file no longer gives, by its stored path."""
        self._names_given = Shelf[None]()
        self._came_from = Shelf[str]()
        self._vacated = Shelf[None]()
        self._has_moves = False

    def arrivals(self, files: Files, fingerprints: Shelf[Fingerprint]) -> Iterator[Arrival]:
        self._trace_moves(files, fingerprints)
        for stored, file in files.items():
            fingerprint, parts, known = fingerprints.get(stored), None, self._earlier_images(stored)
            if fingerprint and stored not in self._faults:
                try:
                    parts = self._parts.of(stored, file, fingerprint.content_hash, fingerprint.pages, known)
                except UnreadableImageError as error:
                    self._faults[stored] = str(error)
            if fingerprint and parts:
                yield from self._of_file(stored, file, fingerprint, parts, known)
            elif not known:  # It stands in while a table is read.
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
            self.replaced[stored] = [image.id for image in earlier.values()]
            refuse_losses(self._reader, list(earlier.values()), changed)

    def _earlier_images(self, stored: str) -> list[ImageRecord]:
        if not self._has_moves:
            return self._reader.images_at(stored)
        origin = self._came_from.get(stored)
        return [] if not origin and stored in self._vacated else self._reader.images_at(origin or stored)

    def _trace_moves(self, files: Files, fingerprints: Shelf[Fingerprint]) -> None:
        """Annotations follow the picture, so that renumbering files leaves each with its own."""
        reader = self._reader
        unsettled = Spool(
            (stored, each.content_hash)
            for stored, each in fingerprints.items()
            if (paths := reader.paths_with_content(each.content_hash)) and stored not in paths
        )
        for same_name in (True, False):  # Among copies, a file that kept its name has first claim.
            for stored, digest in unsettled:
                if stored not in self._came_from and (origin := self._origin(stored, digest, fingerprints, same_name)):
                    self._came_from[stored], self._vacated[origin], self._has_moves = origin, None, True
        for stored, origin in self._came_from.items():
            if stored not in self._vacated and reader.images_at(stored):
                raise OntolensError(
                    f"{files[stored].path} now holds the picture that was {reader.images_at(origin)[0].name}, and its"
                    " own is gone. `remove` whichever of the two has the annotations that you do not want, and add"
                    " again."
                )

    def _origin(self, stored: str, digest: str, fingerprints: Shelf[Fingerprint], same_name: bool) -> str | None:
        """A stored path that had this content, and has it no longer."""
        for path in self._reader.paths_with_content(digest):
            if (path.rpartition("/")[2] == stored.rpartition("/")[2]) == same_name and path not in self._vacated:
                file, now = located(self._reader.root, path), fingerprints.get(path)
                if not file.is_file() or (now.content_hash if now else content_hash(file)) != digest:
                    return path
        return None

    def _is_taken(self, name: str) -> bool:
        return name in self._names_given or any(path not in self._vacated for path in self._reader.paths_named(name))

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
        self._names_given[name + page] = None
        return name + page
