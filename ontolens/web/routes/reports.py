"""The complexity study and the model comparison: as pages, as self-contained documents, and as JSON."""

import base64
import hashlib
import io
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from complexity.raters import LEAST_CONSISTENCY
from ontolens.collection import Collection
from ontolens.computed import DEFAULT_STUDY
from ontolens.evaluating.options import MOST_IMAGES
from ontolens.evaluating.results import Evaluation
from ontolens.rating.ratings import Ratings
from ontolens.reports.style import STYLE
from ontolens.web import limits
from ontolens.web.access import POLICY
from ontolens.web.pages import page
from ontolens.web.report_forms import Properties
from ontolens.web.served import ServedCollection
from ontolens.web.site import Site, TheSite

router = APIRouter(tags=["Reports"])

_REPORT_STYLE = f"'sha256-{base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}'"
_DOCUMENT_POLICY = f"default-src 'none'; img-src data:; style-src {_REPORT_STYLE}; frame-ancestors 'none'"
_PAGE_POLICY = f"{POLICY}; style-src 'self' {_REPORT_STYLE}"  # The frame that shows a report inherits it.


class Comparison(BaseModel):
    relevant: list[str] = Field(
        default=[], description="An image is relevant if it shares these properties with the query."
    )
    marks: bool = Field(default=False, description="Relevance as it was marked on hits, in place of `relevant`.")
    complete: bool = Field(default=False, description="With `marks`: what is not marked is irrelevant.")
    filter_by: list[str] = Field(default=[], description="Model 2 keeps the images that share these with the query.")
    group: list[str] = Field(
        default=[], description="Images that share one of these are never each other's candidates."
    )
    learn: bool = Field(default=False, description="Add Model 3, a learned distance.")
    k: int = Field(default=10, ge=1, lt=2**31, description="The cut-off for precision, recall and F.")

    def evaluate(self, collection: Collection, timeout: float, report: IO[bytes] | None = None) -> Evaluation:
        sample = max(1, limits.MOST_COMPARED_PAIRS // max(1, min(len(collection), MOST_IMAGES)))
        return collection.evaluate(**self.model_dump(), sample=sample, timeout=timeout, report=report)


class Complexity(BaseModel):
    study: str = DEFAULT_STUDY
    by: str = Field(
        default="", description="The property that groups the box plot; by default the site or the bottom type."
    )
    min_consistency: float | None = Field(
        default=None, ge=-1, le=1, description="Leave out raters below this; by default, as the last `rate` did."
    )

    def rate(self, collection: Collection, report: IO[bytes] | None = None) -> Ratings:
        return collection.ratings(self.study, min_consistency=self.min_consistency, report=report, by=self.by or None)


@router.get("/api/evaluation")
async def evaluation(site: TheSite, asked: Annotated[Comparison, Query()]) -> dict[str, Any]:
    """Model 1 against Models 2 and 3, as `evaluate --format json` gives it."""
    return await site.computing.run(lambda collection: asked.evaluate(collection, site.timeout).to_dict())


@router.get("/api/evaluation.html", response_class=HTMLResponse)
async def evaluation_report(site: TheSite, asked: Annotated[Comparison, Query()]) -> HTMLResponse:
    """The model comparison, as one self-contained file."""
    report = io.BytesIO()
    await site.computing.run(lambda collection: asked.evaluate(collection, site.timeout, report))
    return HTMLResponse(report.getvalue(), headers={"Content-Security-Policy": _DOCUMENT_POLICY})


@router.get("/api/ratings")
async def ratings(site: TheSite, asked: Annotated[Complexity, Query()]) -> dict[str, Any]:
    """A study's scores and raters from all its judgments so far, as `rate --format json` gives them."""
    return await site.computing.run(lambda collection: asked.rate(collection).to_dict())


@router.get("/api/ratings.html", response_class=HTMLResponse)
async def ratings_report(site: TheSite, asked: Annotated[Complexity, Query()]) -> HTMLResponse:
    """The complexity study, as one self-contained file."""
    report = io.BytesIO()
    await site.computing.run(lambda collection: asked.rate(collection, report))
    return HTMLResponse(report.getvalue(), headers={"Content-Security-Policy": _DOCUMENT_POLICY})


@router.get("/reports", include_in_schema=False)
async def reports_page(site: TheSite) -> HTMLResponse:
    return await _page(site, None, Comparison(), Complexity())


@router.get("/reports/models", include_in_schema=False)
async def models_page(site: TheSite, asked: Annotated[Comparison, Query()]) -> HTMLResponse:
    return await _page(site, "models", asked, Complexity())


@router.get("/reports/complexity", include_in_schema=False)
async def complexity_page(site: TheSite, asked: Annotated[Complexity, Query()]) -> HTMLResponse:
    return await _page(site, "complexity", Comparison(), asked)


async def _page(site: Site, kind: str | None, comparison: Comparison, complexity: Complexity) -> HTMLResponse:
    """The forms, filled in. The page's script then fetches the report that its form describes."""
    summary = await site.reading.run(ServedCollection.holdings)
    properties, studies = Properties(summary), {name: count for name, count in summary.judgments.items() if count}
    if not (comparison.relevant or comparison.marks):
        first = properties.first_choice()
        given = comparison.model_dump(exclude_defaults=True)
        comparison = Comparison.model_validate({**first, "marks": not first["relevant"], **given})
    if complexity.study == DEFAULT_STUDY and DEFAULT_STUDY not in studies:
        complexity.study = next(iter(studies), DEFAULT_STUDY)
    response = page(
        "report.html" if kind else "reports.html",
        site=site,
        kind=kind,
        summary=summary,
        properties=properties,
        comparison=comparison,
        studies=studies,
        judged=complexity,
        least_consistency=LEAST_CONSISTENCY,
    )
    response.headers["Content-Security-Policy"] = _PAGE_POLICY
    return response
