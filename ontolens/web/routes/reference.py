"""The page that describes the JSON API."""

from fastapi import APIRouter, Request, Response

from ontolens.web.pages import page
from ontolens.web.reference import Reference
from ontolens.web.site import TheSite

router = APIRouter()


@router.get("/api", include_in_schema=False)
def reference_page(request: Request, site: TheSite) -> Response:
    description = request.app.openapi()
    reference = Reference(description, str(request.base_url).rstrip("/"), site.needs_token)
    return page("api.html", site=site, info=description["info"], groups=reference.by_tag())
