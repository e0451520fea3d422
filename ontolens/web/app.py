"""Putting the routes together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from ontolens.errors import OntolensError
from ontolens.web.access import Access
from ontolens.web.description import SUMMARY, DescribedApp
from ontolens.web.refusals import refusal
from ontolens.web.routes import images, judging, locations, marks, reference, reports, search, sparql, studies, uploads
from ontolens.web.site import Site
from ontolens.web.sizes import SizeLimits


def create_app(site: Site) -> FastAPI:
    # FastAPI's own pages on the API load their scripts from the network.
    app = DescribedApp(
        title="ontolens", description=SUMMARY, version=version("ontolens"), docs_url=None, redoc_url=None
    )
    app.state.site = site
    for part in (search, images, locations, uploads, marks, studies, judging, reports, sparql, reference):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(packages=[("ontolens.web", "static")]))
    for kind in (OntolensError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, refusal)
    app.add_middleware(SizeLimits)
    app.add_middleware(Access, site=site)
    return app
