"""Finding the images that each row of a table speaks of."""

import re
from collections.abc import Iterator
from itertools import islice

from ontolens.errors import OntolensError, counted, listed
from ontolens.names import Names, UnknownImageError
from ontolens.progress import track
from ontolens.scratch import Spool
from ontolens.storage.records import ImageRecord, without_suffix
from ontolens.tables.reading import Table

_MOST_SHOWN = 5


def match_rows(table: Table, key: int, names: Names, skip_missing: bool) -> tuple[Table, Spool[list[int]], list[str]]:
    """The table without the rows that were skipped, the ids of each row's images, and notes."""
    faults, skipped, converted = list[tuple[int, OntolensError]](), Spool[str](), Spool[str]()

    def each_row() -> Iterator[list[int]]:
        for cell, number in track(zip(table.cells(key), table.row_numbers, strict=True), len(table), "Matching rows"):
            try:
                if not cell:
                    raise UnknownImageError(f"it names no image, since its {table.header[key]!r} cell is empty.")
                found = names.images(cell)
            except OntolensError as error:
                found = []
                if skip_missing and isinstance(error, UnknownImageError):
                    skipped.extend([f"row {number}" + f" ({cell})" * bool(cell)])
                else:
                    faults.append((number, error))
            if len(faults) == _MOST_SHOWN:
                return
            if found and _has_other_extension(cell, found[0]):
                converted.extend([f"{cell} is {found[0].name}"])
            yield [image.id for image in found]

    images, notes = Spool(each_row()), []
    if faults:
        lines = [f"row {number}: {error}" for number, error in faults]
        can_skip = all(isinstance(error, UnknownImageError) for _, error in faults)
        fix = f"The --key column is {table.header[key]!r}." + " --skip-missing passes over such rows." * can_skip
        raise OntolensError(f"{table.name}, " + "\n  ".join([*lines, fix]))
    if len(skipped) == len(table):
        raise OntolensError(f"{table.name}: no {table.header[key]!r} cell names an image in the collection.")
    if converted:
        notes.append(f"Took {counted(len(converted), 'row')} to mean a file of another format: {_some(converted, 1)}.")
    if skipped:
        notes.append(f"Skipped {counted(len(skipped), 'row')} with no image: {_some(skipped, _MOST_SHOWN)}.")
        table, images = table.where(list(map(bool, images))), Spool(filter(None, images))
    return table, images, notes


def _has_other_extension(cell: str, image: ImageRecord) -> bool:
    if image.name.endswith(cell) or without_suffix(cell) == cell:
        return False
    return _extension(cell) != _extension(image.name)


def _extension(name: str) -> str:
    return re.split("[#@]", name.rpartition(".")[2])[0].lower()


def _some(items: Spool[str], most: int) -> str:
    return listed(list(islice(items, most)), most=most, total=len(items))
