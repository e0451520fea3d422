"""Finding the image that a user means by a path, a name or the end of a name."""

import os
from collections.abc import Iterable
from pathlib import Path

from pyroaring import BitMap

from ontolens.errors import OntolensError, listed
from ontolens.files import Locator, content_hash
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, lookup_key, short_name, without_suffix
from ontolens.storage.windows import without_chip_mark
from ontology.lexicon import did_you_mean


class UnknownImageError(OntolensError):
    """The text means no image in the collection."""


class Names:
    """Paths are taken relative to `base`; with None, all text is a name.

    A whole name normally wins over longer names that end in it. A table's author has not seen our
    names, so for a table give `preferred`: the images that win instead, such as those being added.
    Its cells may also keep the extension that a file had before it was converted.
    """

    def __init__(self, reader: Reader, base: Path | None, preferred: BitMap | None = None) -> None:
        self._reader = reader
        self._base = base
        self._preferred = preferred
        self._locator = Locator(reader.root)

    def file(self, text: str) -> str | None:
        """The existing file that the text is a path to."""
        if self._base is None:
            return None
        paths = (os.path.join(self._base, each) for each in dict.fromkeys([text, text.replace("\\", "/")]))  # noqa: PTH118
        return next(filter(os.path.isfile, paths), None)

    def at(self, path: str) -> list[ImageRecord]:
        """The images in a file, one for each page or chip."""
        return self._reader.images_at(self._locator.stored(path))

    def matches(self, text: str) -> list[ImageRecord]:
        """Every image that the text could mean. A path to a file wins over a name."""
        path = self.file(text)
        if path is None:
            return self._chip_of_file(text) or self._called(text)
        if images := self.at(path):
            return images
        # Another file of the same name is another image, unless it is a copy.
        namesakes = self._called(text)
        digest = content_hash(path) if namesakes else None
        return [image for image in namesakes if image.content_hash == digest]

    def _chip_of_file(self, text: str) -> list[ImageRecord]:
        """For a path with `@row,col` on its end."""
        source = without_chip_mark(text)
        path = self.file(source) if source != text else None
        return self._reader.chips_at(self._locator.stored(path), text[len(source) + 1 :]) if path else []

    def _chips_of_source(self, text: str) -> list[ImageRecord]:
        """For a source's name, or the end of it."""
        text = text.replace("\\", "/").removeprefix("./")
        found = [each for each in self._reader.chips_ending(short_name(text)) if _ends_with(each.source_name, text)]
        found = [each for each in found if each.source_name == text] or found
        if len(sources := sorted({each.source_name for each in found})) > 1:
            raise _ambiguous(text, sources)
        return found

    def _called(self, text: str) -> list[ImageRecord]:
        exact = self._reader.image_named(text)
        if exact and (self._preferred is None or exact.path is None):
            return [exact]
        if "\\" in text and not self._reader.images_ending(without_suffix(text)):  # Else it is part of a name.
            text = text.replace("\\", "/")
        text = text.removeprefix("./")
        stem = without_suffix(text)
        found = self._reader.images_ending(text)
        if stem != text:
            found += [each for each in self._reader.images_ending(stem) if _ends_with(each.name, text)]
        if not found and "/" in text:  # More of the path than the name holds.
            same_stem = self._reader.images_ending(stem.rpartition("/")[2])
            found = [each for each in same_stem if _ends_with(_whole_path(each), text)]
        if not (found or exact) and stem != text and self._preferred is not None:
            found = self._reader.images_ending(stem)
        found = [each for each in found if is_as_typed(text, each)] or found or ([exact] if exact else [])
        return [each for each in found if each.id in (self._preferred or ())] or found

    def images(self, text: str) -> list[ImageRecord]:
        """The one image that the text means, or every page or chip of the one file that it means."""
        found = self.matches(text)
        if len(found) == 1 or (found and self.file(text)):
            return found
        if found:
            raise _ambiguous(text, [each.name for each in found])
        if self.file(text):
            raise UnknownImageError(f"{text!r} is a file that is not in the collection. Add it first.")
        if chips := self._chips_of_source(text):
            return chips
        if self._base and text and os.path.isdir(os.path.join(self._base, text)):  # noqa: PTH112, PTH118
            raise UnknownImageError(f"{text!r} is a folder. Name its images, as in {text.rstrip('/')}/*.png.")
        stem = short_name(text)
        near = [short_name(name) for name in self._reader.names_near(stem, 50)]
        nothing = "no image" if self._base is None else "no file, and no image"
        raise UnknownImageError(f"{text!r} names {nothing} in the collection.{did_you_mean(stem, near)}")

    def all_images(self, texts: Iterable[str]) -> list[ImageRecord]:
        """Each once."""
        return list(dict.fromkeys(image for text in texts for image in self.images(text)))

    def image(self, text: str) -> ImageRecord:
        found = self.images(text)
        if len(found) > 1 and found[0].chip:
            raise OntolensError(f"{text!r} is cut into {len(found):,} chips. Name one, such as {found[0].name}.")
        if len(found) > 1:
            raise _ambiguous(text, [each.name for each in found])
        return found[0]


def _whole_path(image: ImageRecord) -> str:
    return (image.path or "") + image.name.removeprefix(image.source_name)


def _ends_with(path: str, text: str) -> bool:
    return any(lookup_key(form).startswith(lookup_key(text)) for form in (path, without_suffix(path)))


def is_as_typed(text: str, image: ImageRecord) -> bool:
    """Whether text that matches an image does so in letter case too."""
    return f"/{without_suffix(image.name)}".endswith("/" + without_suffix(text).replace("\\", "/").rpartition("/")[2])


def _ambiguous(text: str, names: list[str]) -> OntolensError:
    return OntolensError(f"{text!r} could be {listed(sorted(names))}. Give more of the name or path.")
