"""What the rater's routes and the owner's share."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request

from ontolens.collection import Collection
from ontolens.rating.study import Study
from ontolens.web.scorekeeper import Scorekeeper
from ontolens.web.site import Site
from ontolens.web.study_worker import StudyWorker

_PASSED_OVER_SECONDS = 300


class Desk:
    def __init__(self, site: Site) -> None:
        self.scorekeeper = Scorekeeper(site)
        self.analyst = StudyWorker(site.path)
        self._failed_at: dict[str, dict[int, float]] = {}

    def pass_over(self, study: str, image: int) -> None:
        """An image that cannot be shown stays the least seen, and would be in every pair."""
        self._failed_at.setdefault(study, {})[image] = time.monotonic()

    def passed_over(self, study: str) -> list[int]:
        """Each gets another chance after a while, since its drive may be back."""
        since = time.monotonic() - _PASSED_OVER_SECONDS
        return [image for image, moment in self._failed_at.get(study, {}).items() if moment > since]


@asynccontextmanager
async def open_desk(app: FastAPI) -> AsyncIterator[None]:
    app.state.desk = desk = Desk(app.state.site)
    keeping = asyncio.create_task(desk.scorekeeper.run())
    with closing(desk.analyst):
        try:
            yield
        finally:
            keeping.cancel()
            with suppress(asyncio.CancelledError):
                await keeping


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]


def existing(collection: Collection, name: str) -> Study:
    study = collection.study(name)
    if not study.exists:
        raise HTTPException(404, f"There is no study called {name!r}.")
    return study
