"""The `map` operation."""

from __future__ import annotations

import math
import numbers
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.files import Locator, located, replacing
from ontolens.images.own_pictures import is_own_picture
from ontolens.mapping.geojson import write_geojson
from ontolens.mapping.geotiff import write_geotiff
from ontolens.mapping.options import MapOptions, MapReport
from ontolens.mapping.sources import Chips, first_chips, named_source
from ontolens.mapping.subject import Subject
from ontolens.mapping.themes import are_simulated, distance_theme, property_theme, stands_on_simulation
from ontolens.searching.conditions import used_property
from ontolens.searching.filtering import select
from ontolens.searching.queries import ImageArgument, image_queries
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.sparql.column import Mask
from ontology.sparql.engine import Engine

PICTURES, GEOTIFFS, GEOJSONS = (".png", ".pdf", ".svg", ".jpg", ".jpeg"), (".tif", ".tiff"), (".geojson", ".json")
DEFAULT_OPACITY = 0.7


def make_map(
    view: View, engine: Engine, words: str | None, like: ImageArgument | None, path: Path, options: MapOptions
) -> MapReport:
    if (words is None) == (like is None):
        raise OntolensError("Map either a property or the distance to an image (--like), and not both.")
    _check_look(options)
    sources = first_chips(view.reader)
    _check_path(view.reader, path, sources, like)
    prop = None if words is None else used_property(view, words)
    query = None if like is None else image_queries(view, [like], options.get("pixel_size"))[0]
    selection = select(view, engine, options)
    if not selection.candidates.count:
        raise OntolensError(" ".join(selection.notes))

    notes = list(selection.notes)
    if (wanted := options.get("source")) is not None:
        chips = Chips.beside(view.reader, named_source(view.reader, sources, os.fspath(wanted)))
    else:
        showable = selection.mask & view.holders(prop) if prop else selection.mask
        chips = _likeliest(view.reader, sources, showable, query.row if query else None)
        if others := [each.source_name for each in sources if each != chips.first]:
            notes.append(f"A map shows one source. --source chooses another: {listed(others)}.")

    passes = selection.mask[chips.rows]
    if query:
        theme = distance_theme(view, query, chips.rows, passes, options.get("plain", False))
    else:
        assert prop
        theme = property_theme(view, prop, chips.rows, passes, options.get("classes", False))
    is_simulated = are_simulated(view, chips.rows) or stands_on_simulation(view, selection.mentioned)
    theme = replace(theme, is_simulated=theme.is_simulated or is_simulated)
    subject = Subject(view, chips, theme, selection.text)
    if not subject.assessed:
        passing = f" that passes {selection.text}" if selection.text else ""
        raise OntolensError(f"No chip of {subject.name}{passing} has a value for {theme.label}, so the map is empty.")
    if theme.classes and options.get("limits"):
        raise OntolensError(f"--limits is for numbers, and {theme.label} holds classes.")

    _write(subject, path, options)
    classes = theme.classes if path.suffix.lower() in GEOJSONS else subject.classes
    counts = len(chips), subject.assessed
    notes += theme.remarks
    return MapReport(str(path), subject.name, theme.label, *counts, classes, subject.crs, theme.is_simulated, notes)


def _likeliest(reader: Reader, sources: list[ImageRecord], showable: Mask, query_row: int | None) -> Chips:
    """The query's own source if it has anything to show, or else the first of those that have most."""

    def merit(chips: Chips) -> tuple[bool, int]:
        count = int(np.count_nonzero(showable[chips.rows]))
        return count > 0 and query_row in chips.rows, count

    return max((Chips.beside(reader, each) for each in sources), key=merit)


def _write(subject: Subject, path: Path, options: MapOptions) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as file:
        if suffix in GEOJSONS:
            write_geojson(subject, file)
        elif suffix in GEOTIFFS:
            write_geotiff(subject, file)
        else:
            from ontolens.mapping.picture import Look, write_picture  # matplotlib is slow to import.

            look = Look(options.get("limits"), options.get("opacity") or DEFAULT_OPACITY)
            write_picture(subject, look, file, suffix[1:])


def _check_look(options: MapOptions) -> None:
    if (limits := options.get("limits")) is not None:
        is_pair = np.shape(limits) == (2,) and all(isinstance(each, numbers.Real) for each in limits)
        if not (is_pair and -math.inf < limits[0] < limits[1] < math.inf):
            raise OntolensError(f"--limits takes two numbers, the lower first, and not {limits!r}.")
    opacity: object = options.get("opacity")
    if opacity is not None and not (isinstance(opacity, numbers.Real) and 0 < float(opacity) <= 1):
        raise OntolensError(f"--opacity is above 0 and at most 1, and cannot be {opacity!r}.")


def _check_path(reader: Reader, path: Path, sources: list[ImageRecord], like: ImageArgument | None) -> None:
    """Before any work, so that a slip costs no time."""
    if path.suffix.lower() not in (*PICTURES, *GEOTIFFS, *GEOJSONS):
        raise OntolensError(f"{path}: a map is a picture ({', '.join(PICTURES)}), a GeoTIFF (.tif) or .geojson.")
    if path.is_dir() or not path.parent.is_dir():
        raise OntolensError(f"{path} cannot be written: it is a folder, or is in one that does not exist.")
    query_file = like if isinstance(like, str | os.PathLike) else getattr(like, "filename", "")
    read = [Path(query_file), *(located(reader.root, each.path or "") for each in sources)]
    is_read = path.exists() and any(os.path.exists(each) and path.samefile(each) for each in read)  # noqa: PTH110
    if is_read or reader.value("SELECT 1 FROM images WHERE path = ?", Locator(reader.root).stored(path)):
        raise OntolensError(f"{path} is one of the images. Give the map another name.")
    if path.suffix.lower() in GEOTIFFS and path.exists() and not is_own_picture(path):
        raise OntolensError(f"{path} exists, is no earlier map, and may be survey data. Give the map another name.")
