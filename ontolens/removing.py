"""The `remove` operation. It never touches a file."""

from collections.abc import Iterable
from pathlib import Path

from ontolens.errors import OntolensError, listed
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.storage.records import USERS_SOURCES
from ontolens.storage.writer import Writer


def remove_images(writer: Writer, images: Iterable[str]) -> int:
    names = Names(writer, Path())
    ids = {image.id for text in images for image in names.images(text)}
    writer.remove_images(ids)
    return len(ids)


def withdraw_source(writer: Writer, source: str) -> int:
    """`source` is a path to the file, which need not exist any more, or its name as `info` shows it."""
    known = {each.shown: each for each in writer.sources() if each.kind in USERS_SOURCES}
    found = known.get(Locator(writer.root).stored(source)) or known.get(source)
    if found is None:
        raise OntolensError(
            f"No annotations came from {source}. The sources are: {listed(list(known), most=20) or 'none'}."
        )
    return writer.state(found, {}, complete=True).withdrawn
