"""Listing the files that an `add` is about, each once, with the name it would get."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ontolens.annotating.key_column import EXPORTED_NAME, find_key, no_key
from ontolens.errors import OntolensError
from ontolens.files import Locator, located
from ontolens.images.own_pictures import is_own_picture
from ontolens.names import Names
from ontolens.storage.database import FILE_NAME
from ontolens.storage.reader import IN_LIST, Reader, as_json
from ontolens.storage.records import is_survey_file, without_suffix
from ontolens.storage.windows import without_chip_mark
from ontolens.tables.reading import Table

_EXPORTED_PATH = "ol:filePath"
_LITTER_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


class Found(NamedTuple):
    path: Path
    name: str
    is_required: bool
    """The user named this very file, so the `add` fails if it cannot be read."""


Files = dict[str, Found]  # By stored path.


def in_paths(paths: Sequence[Path], reader: Reader, *, with_surveys: bool) -> tuple[Files, list[str]]:
    """The files, and the extensions of the files that were passed over as not being images.

    Arrays that lie among images are seldom pictures, so survey files count only if asked for, alone or added before.
    """
    root, locator, files, passed_over = reader.root, Locator(reader.root), Files(), []
    for path in paths:
        if path.is_file():
            files[locator.stored(path)] = Found(path, path.name, True)
            continue
        if not path.is_dir():
            raise OntolensError(f"{path} does not exist.")
        folder_name = Path(os.path.abspath(path)).name  # noqa: PTH100
        found = [
            (*each, without_suffix(each[0].name) != each[0].name, is_survey_file(each[1])) for each in _walk(path, root)
        ]
        takes_surveys = with_surveys or all(is_survey for *_, is_known, is_survey in found if is_known)
        has_images = False
        for file, relative, is_known, is_survey in found:
            if not is_known or (is_survey and not takes_surveys and not reader.images_at(locator.stored(file))):
                passed_over.append(file.suffix.lower() or file.name)
                continue
            has_images = True
            files.setdefault(locator.stored(file), Found(file, f"{folder_name}/{relative}".lstrip("/"), False))
        if not has_images:
            raise OntolensError(f"{path} holds no image files.")
    return files, passed_over


def own_pictures(reader: Reader, files: Files) -> list[str]:
    """The maps and sheets among the new files that were found in folders."""
    found = [stored for stored, file in files.items() if not file.is_required]
    held = set(reader.values(f"SELECT DISTINCT path FROM images WHERE path {IN_LIST}", as_json(found)))
    return [stored for stored in found if stored not in held and is_own_picture(files[stored].path)]


def _walk(top: Path, root: Path) -> Iterator[tuple[Path, str]]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for folder, subfolders, names in os.walk(top, followlinks=True, onerror=fail):
        here = Path(folder)
        if (resolved := here.resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(resolved)
        litter = _LITTER_FOLDERS | ({"cache"} if resolved == root or FILE_NAME in names else set())
        subfolders[:] = sorted(each for each in subfolders if not each.startswith(".") and each not in litter)
        prefix = "".join(f"{part}/" for part in here.relative_to(top).parts)
        for name in sorted(names):
            if not name.startswith((".", FILE_NAME)) and name.lower() not in ("thumbs.db", "desktop.ini"):
                yield here / name, prefix + name


def in_table(reader: Reader, path: Path, tables: Sequence[Table], key: str | None, *, required: bool) -> Files:
    """The existing files that a table names. Rows that name none are for the annotating to report."""
    names, locator = Names(reader, path.parent), Locator(reader.root)
    key = key or next((_EXPORTED_PATH for each in tables if {EXPORTED_NAME, _EXPORTED_PATH} <= {*each.header}), None)
    found = find_key(tables, key, names, paths_only=not required)
    if found is None:
        if required:
            raise no_key(tables, f"image files, relative to {path.resolve().parent}")
        return {}
    table, column = found
    exported = table.cells(table.column(EXPORTED_NAME)) if EXPORTED_NAME in table.header else None
    files = Files()
    for position, cell in enumerate(table.cells(column)):
        if file := names.file(cell):
            name = (cell if os.sep == "/" and file.endswith(cell) else cell.replace("\\", "/")).removeprefix("./")
            name = without_chip_mark(exported[position]).removesuffix("#1") if exported else name
            files.setdefault(locator.stored(file), Found(Path(file), name, required))
    return files


def refuse_uncut(reader: Reader, path: Path, tables: Sequence[Table], files: Files) -> None:
    """An exported table gives its chips' names, but not their size."""
    columns = (table.cells(table.column(EXPORTED_NAME)) for table in tables if EXPORTED_NAME in table.header)
    sources = {source for cells in columns for cell in cells if (source := without_chip_mark(cell)) != cell}
    if any(file.name in sources and not reader.images_at(stored) for stored, file in files.items()):
        raise OntolensError(f"{path} names chips. Give the --chip that they were cut with, or use an RDF export.")


def in_collection(reader: Reader, *, required: bool) -> Files:
    images = {
        image.path: image
        for image in reader.all_images()
        if image.path and (image.chip or not image.page or is_survey_file(image.path))
    }
    return {path: Found(located(reader.root, path), image.file_name, required) for path, image in images.items()}
