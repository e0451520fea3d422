"""The owner's side of judging: setting studies up, and following them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ontolens.collection import Collection
from ontolens.errors import OntolensError
from ontolens.predicting.report import PredictReport
from ontolens.rating.progress import Progress
from ontolens.rating.study import Outline, Study
from ontolens.web.judging_desk import TheDesk, existing
from ontolens.web.pages import page
from ontolens.web.rater_links import RaterLink, rater_link
from ontolens.web.site import Site, TheSite

router = APIRouter(tags=["Studies"])


class StudyImages(BaseModel):
    """With neither field, the whole collection."""

    model_config = ConfigDict(extra="forbid")

    where: str | None = Field(
        default=None, description="A SPARQL pattern over ?image. The images that pass it now are kept."
    )
    sample: int | None = Field(default=None, description="How many to take, spread over their looks.")


class StudyChanges(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)] | None = None
    images: StudyImages | None = None
    choice: Literal["random", "chosen"] | None = None
    random_share: float | None = None
    repeat_share: float | None = None


class NewStudy(StudyChanges):
    name: str


@dataclass(frozen=True)
class StudyState:
    outline: Outline
    link: RaterLink
    unshown: list[str]
    """Images whose files could not be read lately, and that raters are spared for now."""
    scores_behind: bool
    scores_fault: str | None


@dataclass(frozen=True)
class Predicted:
    summary: list[str]
    """What was written, and how far it can be trusted."""
    failed: list[str]
    """Why each unreadable file was left out."""


@router.get("/studies", include_in_schema=False)
async def studies_page(site: TheSite) -> HTMLResponse:
    return page("studies.html", site=site, studies=await list_studies(site), images=await site.reading.run(len))


@router.get("/studies/{study}", include_in_schema=False)
async def study_page(study: str, site: TheSite) -> HTMLResponse:
    name = await site.reading.run(lambda collection: existing(collection, study).name)
    return page("study.html", site=site, name=name)


@router.get("/api/studies")
async def list_studies(site: TheSite) -> list[Outline]:
    """The settings and size of every study."""
    return await site.reading.run(
        lambda collection: [collection.study(each).outline() for each in collection.studies()]
    )


@router.post("/api/studies", status_code=201)
async def create_study(new: NewStudy, site: TheSite) -> Outline:
    """Set up a study."""

    def unused(collection: Collection) -> Study:
        study = collection.study(new.name)
        if study.exists:
            raise HTTPException(409, f"There is already a study called {study.name}. Open it, or take another name.")
        return study

    await site.reading.run(unused)
    images = await _chosen(site, new.name, new.images or StudyImages())
    return await site.writing.run(lambda collection: _configured(unused(collection), new, images))


@router.patch("/api/studies/{study}")
async def change_study(study: str, changes: StudyChanges, site: TheSite) -> Outline:
    """Change a study's settings. Its judgments stay."""
    images = await _chosen(site, study, changes.images) if changes.images else None
    return await site.writing.run(lambda collection: _configured(existing(collection, study), changes, images))


@router.get("/api/studies/{study}")
async def study_state(study: str, request: Request, site: TheSite, desk: TheDesk) -> StudyState:
    """A study's settings and size, the raters' link, and whether its scores are up to date."""
    name = await site.reading.run(lambda collection: existing(collection, study).name)
    link, fault = rater_link(site, request.base_url, name), desk.scorekeeper.faults.get(name)
    passed_over = desk.passed_over(name)

    def state(collection: Collection) -> StudyState:
        found = collection.study(name)
        unshown = sorted(filter(None, map(found.image_name, passed_over)))
        return StudyState(found.outline(), link, unshown, found.is_behind, fault)

    answer = await site.reading.run(state)
    if answer.scores_behind and not (fault or answer.outline.read_only):  # Another program may have judged.
        desk.scorekeeper.notice(name)
    return answer


@router.get("/api/studies/{study}/progress")
async def study_progress(study: str, site: TheSite, desk: TheDesk) -> Progress:
    """How reliable the ranking is, how many more judgments it needs, its two ends, and the raters."""
    name = await site.reading.run(lambda collection: existing(collection, study).name)
    return await desk.analyst.run(lambda collection: collection.study(name).progress())


@router.post("/api/studies/{study}/prediction")
async def predict_study(study: str, site: TheSite, desk: TheDesk) -> Predicted:
    """Estimate the score of every image, judged or not, as `ontolens predict` does. It then follows new judgments."""
    name = await site.reading.run(lambda collection: existing(collection, study).name)
    report = await desk.analyst.run(lambda collection: _predict(collection, name))
    return Predicted(str(report).splitlines(), report.failed)


def _predict(collection: Collection, study: str) -> PredictReport:
    collection.study(study).refresh()  # First, since new scores would withdraw the prediction.
    return collection.predict(study=study)


async def _chosen(site: Site, study: str, images: StudyImages) -> list[str] | None:
    """None for the whole collection."""

    def choose(collection: Collection) -> list[str] | None:
        if images.sample is not None:
            return collection.study(study).sample(images.sample, where=images.where, timeout=site.timeout)
        if images.where is not None:
            return collection.names(where=images.where, timeout=site.timeout)
        if len(collection) < 2:
            raise OntolensError("A study needs two images or more. Add some to the collection first.")
        return None

    return await (site.computing if images.where is None else site.querying).run(choose)


def _configured(study: Study, changes: StudyChanges, images: list[str] | None) -> Outline:
    settings = changes.model_dump(exclude={"name", "images"})
    study.configure(images=images, all_images=changes.images is not None and images is None, **settings)
    return study.outline()
