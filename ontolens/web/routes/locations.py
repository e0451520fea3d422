"""Where chips lie, and the picture of their source."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import Response

from ontolens.mapping.locating import Located
from ontolens.web.downloads import PngResponse
from ontolens.web.limits import MOST_LISTED
from ontolens.web.routes.images import Kept, Name, png_unless_kept
from ontolens.web.site import TheSite

router = APIRouter(tags=["Images"])


@router.post("/api/locations")
async def locations(
    site: TheSite, names: Annotated[list[str], Body(embed=True, max_length=MOST_LISTED + 1)]
) -> list[Located]:
    """Where images lie, by source. Those that are not chips and have no position are left out."""
    return await site.drawing.run(lambda collection: collection.locate(names))


@router.get("/api/overview", response_class=PngResponse)
async def overview(site: TheSite, name: Name, kept: Kept = "") -> Response:
    """The whole source of a chip, shrunk by the `step` of its location. The first request reads all of the source."""
    return png_unless_kept(await site.surveying.run(lambda collection: collection.overview(name)), kept)
