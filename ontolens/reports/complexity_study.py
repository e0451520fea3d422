"""The report on a study: the figures of the sonar complexity paper, from the user's own data."""

from collections.abc import Sequence
from pathlib import Path

from ontolens.cache.view import View
from ontolens.rating.ratings import Ratings
from ontolens.reports import ratings as parts
from ontolens.reports.destinations import Destination
from ontolens.reports.judged_images import JudgedImages
from ontolens.reports.page import save_page, styled
from ontology.terms import Term


def report_on_files(ratings: Ratings, files: Sequence[Path], report: Path | None, figures: Path | None) -> None:
    note = "Sample images, sites and metrics need a collection: `ontolens add` the images, and `rate` that."
    with styled():
        sections = [parts.ranking(ratings), parts.raters(ratings)]
        page = parts.page(ratings, ", ".join(each.name for each in files), False, [note], sections)
        save_page(page, report, figures)


def report_on_collection(
    view: View, ratings: Ratings, by: Term | None, report: Destination, figures: Path | None
) -> None:
    reader, images = view.reader, JudgedImages(view, ratings, by)
    with styled():
        sections = [images.samples(), parts.ranking(ratings), images.boxes(), parts.raters(ratings)]
        sections += [images.metrics(), images.sweep()]
        place = f"Collection: {reader.root.name}"
        page = parts.page(ratings, place, images.is_simulated, images.notes, list(filter(None, sections)))
        save_page(page, report, figures)
