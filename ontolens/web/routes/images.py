"""The image page, an image's pictures, and changing annotations."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, HTTPException, Query
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from ontolens.annotating.from_values import Typed
from ontolens.browsing.details import Details
from ontolens.browsing.offers import Offer
from ontolens.collection import Collection
from ontolens.images.thumbnails import SIDE
from ontolens.suggesting.results import Suggestion
from ontolens.web.downloads import PngResponse
from ontolens.web.filters import PixelSize, QueryImage, TheFilter
from ontolens.web.limits import MOST_UNDOS
from ontolens.web.pages import page
from ontolens.web.served import ServedCollection
from ontolens.web.site import Site, TheSite

LARGEST_SIDE = 4096

router = APIRouter(tags=["Images"])

Name = Annotated[str, Query(description="The image's name, or its end.")]
Kept = Annotated[str, Header(alias="If-None-Match", include_in_schema=False)]


class Edit(BaseModel):
    images: list[str] | Literal["filtered"] = Field(description='Names, or "filtered" for all that pass the filter.')
    values: dict[str, list[str]] = Field(
        description="Each property's new values, read as a table's cells are. An empty list clears it."
    )


class Acceptance(BaseModel):
    image: str
    property: str
    least: float = Field(description="It is stored only if its confidence is at least this.")


@dataclass(frozen=True)
class Edited:
    images: int
    edit: str
    """For taking it back."""


@dataclass(frozen=True)
class Undone:
    images: int


@dataclass(frozen=True)
class Suggested:
    suggestion: Suggestion
    examples: int
    accuracy: float
    group: str | None
    """The property that names specimens, whose images were held out together."""
    is_simulated: bool
    notes: list[str]


@router.get("/image", include_in_schema=False)
async def image_page(site: TheSite, name: Name) -> HTMLResponse:
    found = await site.reading.run(lambda collection: collection.details(name))
    return page("image.html", site=site, image=found)


@router.get("/api/image")
async def image(site: TheSite, name: Name) -> Details:
    """All that is known of an image, with the source of each value."""
    return await site.reading.run(lambda collection: collection.details(name))


async def _picture(site: Site, name: str, side: int, kept: str) -> Response:
    return png_unless_kept(await site.drawing.run(lambda collection: collection.picture(name, side=side)), kept)


def png_unless_kept(data: bytes, kept: str) -> Response:
    headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()[:24]}"'}
    return Response(status_code=304, headers=headers) if kept == headers["ETag"] else PngResponse(data, headers=headers)


@router.get("/api/thumbnail", response_class=PngResponse)
async def thumbnail(site: TheSite, name: Name, kept: Kept = "") -> Response:
    """An image at 256 pixels, stretched for display as the whole collection is."""
    return await _picture(site, name, SIDE, kept)


@router.get("/api/picture", response_class=PngResponse)
async def picture(site: TheSite, name: Name, kept: Kept = "") -> Response:
    """The same at its own size, up to 4,096 pixels."""
    return await _picture(site, name, LARGEST_SIDE, kept)


@router.get("/api/properties")
async def properties(site: TheSite) -> list[Offer]:
    """The properties that can be edited, and the values that each has or could have."""
    return await site.reading.run(Collection.offers)


@router.patch("/api/annotations")
async def edit(site: TheSite, body: Edit, filter: TheFilter) -> Edited:
    """Set properties of images. An edit holds against any file."""
    names = body.images
    if names == "filtered":
        names = await filter.run(lambda collection: collection.names(**filter.of(collection)))
    values = {prop: list(map(Typed, each)) for prop, each in body.values.items()}
    edited = Edited(len(set(names)), secrets.token_hex(8))
    site.undos[edited.edit] = await site.writing.run(lambda collection: collection.edit_undoably(names, values))
    for old in list(site.undos)[:-MOST_UNDOS]:
        del site.undos[old]
    return edited


@router.delete("/api/edits/{edit}")
async def undo(site: TheSite, edit: str) -> Undone:
    """Take back one of this server's last edits. Values that have been edited again since stay."""
    if (kept := site.undos.get(edit)) is None:
        raise HTTPException(404, f"That edit cannot be undone: the server keeps its last {MOST_UNDOS} while it runs.")
    undone = Undone(await site.writing.run(lambda collection: collection.undo(kept)))
    site.undos.pop(edit, None)
    return undone


@router.get("/api/suggestion")
async def suggestion(
    site: TheSite, property: str, image: QueryImage, filter: TheFilter, pixel_size: PixelSize = None
) -> Suggested:
    """A value proposed from the nearest annotated images that pass the filter. Nothing is stored."""

    def suggest(collection: ServedCollection) -> Suggested:
        return _suggested(collection, property, image, pixel_size=pixel_size, **filter.of(collection))

    return await site.computing.run(suggest, filter.request)


@router.post("/api/suggestion")
async def accept(site: TheSite, body: Acceptance) -> Suggested:
    """Store a suggestion, marked as one, for an image that has no value."""
    found = await site.computing.run(
        lambda collection: _suggested(collection, body.property, body.image, accept=body.least)
    )
    if not found.suggestion.is_accepted:
        raise HTTPException(409, "Nothing was stored: the image has a value by now, or the suggestion is less sure.")
    return found


def _suggested(collection: ServedCollection, prop: str, image: str | Path, **options: Any) -> Suggested:
    """An upload goes by its own name, and not by its path on the server."""
    group = collection.specimen_property(unless=prop)
    found = collection.suggest(prop, [image], group=group, **options)
    (only,) = found.suggestions
    only = only if isinstance(image, str) else replace(only, name=image.name)
    return Suggested(only, found.examples, found.accuracy, group, found.is_simulated, found.notes)
