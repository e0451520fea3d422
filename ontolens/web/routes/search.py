"""The search page, and what it asks for: facets, stretches of the grid, and the nearest images."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, cast

from fastapi import APIRouter, Body, Depends, Query
from fastapi.responses import HTMLResponse, Response

from ontolens.browsing.facets import Facets
from ontolens.browsing.listing import Listing
from ontolens.collection import Collection
from ontolens.searching.hits import Annotations, Hits
from ontolens.searching.rows import hit_rows
from ontolens.web.downloads import CsvResponse, csv_download
from ontolens.web.filters import Filter, PixelSize, QueryImage, TheFilter
from ontolens.web.limits import MOST_LISTED
from ontolens.web.pages import page
from ontolens.web.served import ServedCollection
from ontolens.web.site import TheSite

router = APIRouter(tags=["Search"])


@dataclass(frozen=True)
class Status:
    images: int
    has_files: bool
    """False for a collection of its user's own vectors."""
    outdated: list[str]
    simulated_scores: list[str]
    """The scores that stand on simulated data."""


@dataclass(frozen=True)
class Hit:
    rank: int
    name: str
    distance: float
    annotations: Annotations


@dataclass(frozen=True)
class Nearest:
    query: str
    candidates: int
    hits: list[Hit]
    learned_by: list[str]
    notes: list[str]

    @classmethod
    def of(cls, hits: Hits) -> "Nearest":
        """With no path of the server's."""
        found = [Hit(each.rank, each.name, each.distance, each.annotations) for each in hits]
        return cls(hits.query, hits.candidates, found, hits.learned_by, hits.notes)


async def _ranking(
    k: Annotated[int, Query(ge=1, le=MOST_LISTED, description="How many hits.")] = 10,
    plain: Annotated[bool, Query(description="Pass over a learned distance.")] = False,
    approximate: Annotated[bool, Query(description="Quicker in a large collection; may miss a neighbour.")] = False,
) -> dict[str, Any]:
    return {"k": k, "plain": plain, "approximate": approximate}


async def _order(
    sort: Annotated[str, Query(description="A numeric property. Without one, images come as they were added.")] = "",
    descending: bool = False,
) -> dict[str, Any]:
    return {"sort": sort, "descending": descending}


Ranking = Annotated[dict[str, Any], Depends(_ranking)]
Order = Annotated[dict[str, Any], Depends(_order)]


async def _search(image: str | Path, filter: Filter, ranking: Ranking, pixel_size: float | None) -> Hits:
    def search(collection: Collection) -> Hits:
        hits: Hits = collection.search(image, pixel_size=pixel_size, **ranking, **filter.of(collection))
        return hits if isinstance(image, str) else replace(hits, queries=[replace(hits.queries[0], name=image.name)])

    return await filter.run(search)


@router.get("/", include_in_schema=False)
async def search_page(site: TheSite) -> HTMLResponse:
    return page("search.html", site=site)


@router.get("/api/status")
async def status(site: TheSite) -> Status:
    """The number of images, and what needs computing again."""

    def read(collection: ServedCollection) -> Status:
        first = collection.browse(limit=1)
        has_files = all(collection.details(each.name).has_file for each in first.images)
        return Status(first.total, has_files, collection.outdated(), collection.simulated_scores())

    return await site.reading.run(read)


@router.get("/api/facets")
async def facets(filter: TheFilter) -> Facets:
    """What the images can be narrowed by, with counts, and the filter as SPARQL."""
    return await filter.run(lambda collection: collection.facets(**filter.options))


@router.get("/api/images")
async def images(
    filter: TheFilter,
    order: Order,
    named: Annotated[str, Query(description="Text that the name must hold.")] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=MOST_LISTED)] = 100,
) -> Listing:
    """A stretch of the images that pass the filter."""
    return await filter.run(
        lambda collection: collection.browse(named=named, offset=offset, limit=limit, **order, **filter.of(collection))
    )


@router.get("/api/images.csv", response_class=CsvResponse)
async def images_csv(site: TheSite, filter: TheFilter, order: Order) -> Response:
    """All the images that pass the filter, with their annotations."""

    def table(collection: ServedCollection) -> Response:
        with collection.table(limit=None, **order, **filter.of(collection)) as rows:
            return csv_download(rows, "images.csv")

    return await site.computing.run(table, filter.request)


@router.get("/api/search")
async def search(image: QueryImage, filter: TheFilter, ranking: Ranking, pixel_size: PixelSize = None) -> Nearest:
    """The images nearest to one, among those that pass the filter."""
    return Nearest.of(await _search(image, filter, ranking, pixel_size))


@router.post("/api/search")
async def search_by_vector(
    vector: Annotated[list[float], Body(embed=True)], filter: TheFilter, ranking: Ranking
) -> Nearest:
    """The images nearest to a vector, among those that pass the filter."""
    (hits,) = await filter.run(
        lambda collection: collection.search(vector=[vector], **ranking, **filter.of(collection))
    )
    return Nearest.of(cast(Hits, hits))


@router.get("/api/search.csv", response_class=CsvResponse)
async def search_csv(image: QueryImage, filter: TheFilter, ranking: Ranking, pixel_size: PixelSize = None) -> Response:
    """A search's hits, as `ontolens search --format csv` prints them."""
    return csv_download(hit_rows([await _search(image, filter, ranking, pixel_size)]), "hits.csv")
