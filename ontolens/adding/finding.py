"""Listing the files that an `add` is about, each once, with the name it would get."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from ontolens.annotating.key_column import EXPORTED_NAME, EXPORTED_PATH, find_key, no_key
from ontolens.batches import batched
from ontolens.errors import OntolensError
from ontolens.files import Locator, located
from ontolens.images.own_pictures import is_own_picture
from ontolens.names import Names
from ontolens.scratch import Shelf, Spool
from ontolens.storage.database import FILE_NAME
from ontolens.storage.queries import IN_LIST, as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import is_survey_file, without_suffix
from ontolens.storage.windows import without_chip_mark
from ontolens.tables.reading import TABLE_SUFFIXES, Table

_LITTER_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


class Found(NamedTuple):
    location: str
    name: str
    is_required: bool
    """The user named this very file, so the `add` fails if it cannot be read."""

    @property
    def path(self) -> Path:
        return Path(self.location)


Files = Shelf[Found]  # By stored path.


def in_paths(paths: Sequence[Path], reader: Reader, *, with_surveys: bool) -> tuple[Files, Counter[str]]:
    """The files, and the extensions of the files that were passed over as not being images.

    Arrays that lie among images are seldom pictures, so survey files count only if asked for, alone or added before.
    """
    root, locator, files, passed_over = reader.root, Locator(reader.root), Files(), Counter[str]()

    def images(found: Iterable[Found], takes_surveys: bool) -> Iterator[tuple[str, Found]]:
        for file in found:
            stored = locator.stored(file.location) if without_suffix(file.name) != file.name else None
            if stored and (takes_surveys or not is_survey_file(file.name) or reader.images_at(stored)):
                yield stored, file
            else:
                passed_over[file.path.suffix.lower() or file.path.name] += 1

    for path in paths:
        if path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
            raise OntolensError(f"{path} is a table, and no image. Put --table before it.")
        if path.is_file():
            files[locator.stored(path)] = Found(str(path), path.name, True)
            continue
        if not path.is_dir():
            raise OntolensError(f"{path} does not exist.")
        found, passed_before = Spool(_walk(path, root)), passed_over.total()
        known = (file.name for file in found if without_suffix(file.name) != file.name)
        files.update(images(found, with_surveys or all(map(is_survey_file, known))), replace=False)
        if passed_over.total() - passed_before == len(found):
            raise OntolensError(f"{path} holds no image files.")
    return files, passed_over


def own_pictures(reader: Reader, files: Files) -> Iterator[str]:
    """The maps and sheets among the new files that were found in folders."""
    for batch in batched(each for each in files.items() if not each[1].is_required):
        sql = f"SELECT DISTINCT path FROM images WHERE path {IN_LIST}"
        held = set(reader.values(sql, as_json(stored for stored, _ in batch)))
        yield from (stored for stored, file in batch if stored not in held and is_own_picture(file.path))


def _walk(top: Path, root: Path) -> Iterator[Found]:
    def fail(error: OSError) -> None:
        raise error

    seen, top_name = set(), Path(os.path.abspath(top)).name  # noqa: PTH100
    for folder, subfolders, names in os.walk(top, followlinks=True, onerror=fail):
        here = Path(folder)
        if (resolved := here.resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(resolved)
        litter = _LITTER_FOLDERS | ({"cache"} if resolved == root or FILE_NAME in names else set())
        subfolders[:] = sorted(each for each in subfolders if not each.startswith(".") and each not in litter)
        prefix = "".join(f"{part}/" for part in (top_name, *here.relative_to(top).parts) if part)
        for name in sorted(names):
            if not name.startswith((".", FILE_NAME)) and name.lower() not in ("thumbs.db", "desktop.ini"):
                yield Found(os.path.join(folder, name), prefix + name, False)  # noqa: PTH118


def in_table(reader: Reader, path: Path, tables: Sequence[Table], key: str | None, *, required: bool) -> Files:
    """The existing files that a table names. Rows that name none are for the annotating to report."""
    names, locator = Names(reader, path.parent), Locator(reader.root)
    key = key or next((EXPORTED_PATH for each in tables if {EXPORTED_NAME, EXPORTED_PATH} <= {*each.header}), None)
    found = find_key(tables, key, names, paths_only=not required)
    if found is None:
        if required:
            fix = "If the images lie in a folder, give that too: add COLL FOLDER --table FILE."
            raise no_key(tables, f"image files, relative to {path.resolve().parent}", fix)
        return Files()
    table, column = found
    exported = table.cells(table.column(EXPORTED_NAME)) if EXPORTED_NAME in table.header else repeat("")

    def named() -> Iterator[tuple[str, Found]]:
        for cell, exported_name in zip(table.cells(column), exported, strict=False):
            if file := names.file(cell):
                name = (cell if os.sep == "/" and file.endswith(cell) else cell.replace("\\", "/")).removeprefix("./")
                name = without_chip_mark(exported_name).removesuffix("#1") or name
                yield locator.stored(file), Found(file, name, required)

    (files := Files()).update(named(), replace=False)
    return files


def refuse_uncut(reader: Reader, path: Path, tables: Sequence[Table], files: Files) -> None:
    """An exported table gives its chips' names, but not their size."""
    columns = (table.cells(table.column(EXPORTED_NAME)) for table in tables if EXPORTED_NAME in table.header)
    sources = {source for cells in columns for cell in cells if (source := without_chip_mark(cell)) != cell}
    if sources and any(file.name in sources and not reader.images_at(stored) for stored, file in files.items()):
        raise OntolensError(f"{path} names chips. Give the --chip that they were cut with, or use an RDF export.")


def in_collection(reader: Reader, *, required: bool) -> Files:
    images = (image for image in reader.each_image(reader.image_ids()) if image.path)
    return Files(
        (str(image.path), Found(str(located(reader.root, str(image.path))), image.file_name, required))
        for image in images
        if image.chip or not image.page or is_survey_file(str(image.path))
    )
