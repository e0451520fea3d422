"""The filter and the query image, as an address gives them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Request

from ontolens.browsing.choices import Bounds
from ontolens.browsing.facets import FacetOptions
from ontolens.collection import Collection
from ontolens.errors import OntolensError
from ontolens.searching.filtering import FilterOptions
from ontolens.web.site import Site, TheSite
from ontolens.web.uploads import TheUploads

_Result = TypeVar("_Result")
_CONDITION = re.compile(r"(<[^<>\s]+>|[^=]+)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Filter:
    options: FacetOptions
    site: Site
    request: Request

    def of(self, collection: Collection) -> FilterOptions:
        """As `search` and the rest take it."""
        if not any(map(self.options.get, ("chosen", "ranges", "where"))):
            return {}
        return {"where": collection.facets(**self.options | {"only": []}).sparql, "timeout": self.site.timeout}

    async def run(self, call: Callable[[Collection], _Result]) -> _Result:
        """A user's own SPARQL may run away, so it stays out of the lane that all others need."""
        if self.options.get("where"):
            return await self.site.querying.run(call, self.request)
        return await self.site.reading.run(call)


async def _filter(
    site: TheSite,
    request: Request,
    pick: Annotated[
        list[str] | None,
        Query(description="PROPERTY=VALUE, or PROPERTY= for no value. An image needs one of each property's picks."),
    ] = None,
    span: Annotated[list[str] | None, Query(description="PROPERTY=LEAST..MOST. Either end may be left out.")] = None,
    where: Annotated[str, Query(description="A SPARQL pattern over ?image, or a whole SELECT.")] = "",
) -> Filter:
    chosen: dict[str, list[str]] = {}
    for prop, value in (_split("pick", "VALUE", each) for each in pick or ()):
        chosen.setdefault(prop, []).append(value)
    ranges = {prop: _bounds(ends) for prop, ends in (_split("span", "LEAST..MOST", each) for each in span or ())}
    own = where if where.strip() else None
    return Filter({"chosen": chosen, "ranges": ranges, "where": own, "timeout": site.timeout}, site, request)


def _split(name: str, form: str, text: str) -> tuple[str, str]:
    if not (match := _CONDITION.fullmatch(text)):
        raise OntolensError(f"{name} takes PROPERTY={form}, and not {text!r}.")
    return match[1], match[2]


def _bounds(text: str) -> Bounds:
    with suppress(ValueError):
        least, most = (float(end) if end else None for end in text.split(".."))
        return least, most
    raise OntolensError(f"A span is two numbers, as in 10..20, 10.. or ..20, and not {text!r}.")


async def _query_image(
    uploads: TheUploads,
    like: Annotated[str, Query(description="The name of an image in the collection, or its end.")] = "",
    upload: Annotated[str, Query(description="In place of like: the id of an upload.")] = "",
) -> str | Path:
    if bool(like) == bool(upload):
        raise OntolensError("Give either like, which is an image's name, or upload.")
    return like or await uploads.file(upload)


TheFilter = Annotated[Filter, Depends(_filter)]
QueryImage = Annotated[str | Path, Depends(_query_image)]
PixelSize = Annotated[float | None, Query(gt=0, description="Of an upload, in metres.")]
