"""Marking hits as relevant or irrelevant."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from ontolens.collection import Collection
from ontolens.web.downloads import CsvResponse, csv_download
from ontolens.web.site import Site, TheSite
from ontolens.web.uploads import TheUploads, Uploads

router = APIRouter(prefix="/api", tags=["Marks"])


class Asked(BaseModel):
    like: str | None = Field(default=None, description="The query, by its name in the collection.")
    upload: str | None = Field(default=None, description="The query, by the id of an upload.")

    async def query(self, uploads: Uploads) -> str | Path:
        if bool(self.like) == bool(self.upload):
            raise HTTPException(422, "Say which query the marks are for: give either like or upload.")
        return self.like or await uploads.file(str(self.upload))


class NewMark(Asked):
    model_config = ConfigDict(extra="forbid")

    image: str = Field(description="The hit's name.")
    relevant: StrictBool | None = Field(description="null clears the mark.")
    where: str | None = Field(
        default=None, description="The search's filter, as a SPARQL pattern over ?image, for Model 2. It must run."
    )
    pixel_size: float | None = Field(default=None, description="Of an upload, in metres, if the search gave one.")


@dataclass(frozen=True)
class Marks:
    marks: dict[str, bool]


@router.get("/marks")
async def get_marks(site: TheSite, uploads: TheUploads, asked: Annotated[Asked, Query()]) -> Marks:
    """Whether each marked image is relevant to a query."""
    query = await asked.query(uploads)
    return Marks(await site.reading.run(lambda collection: collection.marks(query)))


@router.put("/marks", status_code=204)
async def put_mark(site: TheSite, uploads: TheUploads, new: NewMark) -> None:
    """Mark a hit as relevant or irrelevant to a query. An uploaded query is then kept in the collection."""
    query = await new.query(uploads)
    if new.relevant is not None and (where := (new.where or "").strip()):
        await _check_filter(site, where)
    await site.writing.run(
        lambda collection: collection.mark(query, new.image, new.relevant, where=new.where, pixel_size=new.pixel_size)
    )


async def _check_filter(site: Site, where: str) -> None:
    """Only running it shows that `evaluate` can. One that is already kept is not run again, since it may be slow."""
    if not await site.reading.run(lambda collection: any(each.where == where for each in collection.all_marks())):
        await site.querying.run(lambda collection: collection.browse(limit=0, where=where, timeout=site.timeout))


@router.get("/marks.csv", response_class=CsvResponse)
async def download_marks(site: TheSite) -> Response:
    """All marks, as a table that `evaluate --qrels` reads."""
    marks = await site.reading.run(Collection.all_marks)
    return csv_download([("query", "name", "relevant", "where"), *marks], "marks.csv")
