"""The report on a study: the figures of the sonar complexity paper, from the user's own data."""

from collections.abc import Sequence
from pathlib import Path

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.rating.ratings import Ratings
from ontolens.reopening import reopened
from ontolens.reports import ratings as parts
from ontolens.reports.destinations import Destination
from ontolens.reports.figures import Figures, Style, for_paper
from ontolens.reports.judged_images import JudgedImages
from ontolens.reports.page import Page, save_page
from ontolens.searching.conditions import used_property
from ontology.terms import Term


def report_on_files(ratings: Ratings, files: Sequence[Path], report: Path | None, figures: Path | None) -> None:
    with for_paper():
        save_page(_page_of_files(ratings, files), report, figures)


def report_on_collection(
    view: View, ratings: Ratings, by: Term | None, report: Destination, figures: Path | None
) -> None:
    with for_paper():
        save_page(_page(view, ratings, by), report, figures)


def rating_figures(
    ratings: Ratings, collection: Path | None, width: float, style: Style | None, by: str | None
) -> Figures:
    if collection is None:
        if by is not None:
            raise OntolensError("by names a property of a collection, and these ratings are of files alone.")
        with for_paper(width, style):
            return _page_of_files(ratings, []).figures()
    with reopened(collection) as view, for_paper(width, style):
        return _page(view, ratings, None if by is None else used_property(view, by)).figures()


def _page_of_files(ratings: Ratings, files: Sequence[Path]) -> Page:
    note = "Sample images, sites and metrics need a collection: `ontolens add` the images, and `rate` that."
    sections = [parts.ranking(ratings), parts.raters(ratings)]
    return parts.page(ratings, ", ".join(each.name for each in files), False, [note], sections)


def _page(view: View, ratings: Ratings, by: Term | None) -> Page:
    images = JudgedImages(view, ratings, by)
    sections = [images.samples(), parts.ranking(ratings), images.boxes(), parts.raters(ratings)]
    sections += [images.metrics(), images.sweep()]
    place = f"Collection: {view.reader.root.name}"
    return parts.page(ratings, place, images.is_simulated, images.notes, list(filter(None, sections)))
