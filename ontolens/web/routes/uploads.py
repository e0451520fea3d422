"""Sending an image to search with."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from starlette.requests import ClientDisconnect

from ontolens.web.downloads import PngResponse
from ontolens.web.site import TheSite
from ontolens.web.uploads import TheUploads, Uploads

_BYTES = {"schema": {"type": "string", "format": "binary"}}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with TemporaryDirectory(prefix="ontolens-uploads-", ignore_cleanup_errors=True) as folder:
        app.state.uploads = Uploads(app.state.site, Path(folder))
        yield


router = APIRouter(prefix="/api/uploads", tags=["Uploads"], lifespan=_lifespan)


@dataclass(frozen=True)
class Uploaded:
    upload: str
    name: str


@router.post("", openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _BYTES}}})
async def upload_image(
    request: Request, uploads: TheUploads, name: Annotated[str, Query(description="The file's name.")] = "image"
) -> Uploaded:
    """Send an image file's bytes, and get an id to search with."""
    try:
        upload, file = await uploads.add(name, request.stream())
    except ClientDisconnect as error:
        raise HTTPException(400, "The upload was broken off.") from error
    return Uploaded(upload, file.name)


@router.get("/{upload}/thumbnail", response_class=PngResponse)
async def upload_thumbnail(site: TheSite, uploads: TheUploads, upload: str) -> Response:
    """A small picture of an uploaded image."""
    file = await uploads.file(upload)
    return PngResponse(await site.drawing.run(lambda collection: collection.picture(file)))
