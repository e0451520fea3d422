"""Refreshing the scores behind the votes."""

import asyncio
import logging
import time
from contextlib import closing, suppress

from fastapi import HTTPException

from ontolens.collection import Collection
from ontolens.errors import OntolensError
from ontolens.web.site import Site
from ontolens.web.study_worker import StudyWorker

_QUIET_SECONDS = 2  # Without a vote, after which a refresh begins.
_LONGEST_WAIT_SECONDS = 15
_REST = 4  # Times as long as the last refresh took, so that a large study leaves the collection free most of the time.

_log = logging.getLogger(__name__)


class Scorekeeper:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._changed: set[str] = set()
        self._news = asyncio.Event()
        self.faults: dict[str, str] = {}
        """Why a study's last refresh failed."""

    def notice(self, study: str) -> None:
        self._changed.add(study)
        self._news.set()

    async def run(self) -> None:
        """Until it is cancelled."""
        with suppress(OntolensError, HTTPException):  # The next vote tries again.
            for study in await self._site.computing.run(_left_behind):
                self.notice(study)
        with closing(StudyWorker(self._site.path)) as worker:
            while True:
                await self._lull()
                studies, self._changed, start = self._changed, set(), time.monotonic()
                for study in studies:
                    await self._refresh(worker, study)
                await asyncio.sleep(_REST * (time.monotonic() - start))

    async def _lull(self) -> None:
        await self._news.wait()
        latest = time.monotonic() + _LONGEST_WAIT_SECONDS
        while self._news.is_set() and time.monotonic() < latest:
            self._news.clear()
            await asyncio.sleep(_QUIET_SECONDS)

    async def _refresh(self, worker: StudyWorker, study: str) -> None:
        try:
            await worker.run(lambda collection: collection.study(study).refresh())
            self.faults.pop(study, None)
        except Exception as error:  # One study's failure must not end the refreshing of all.
            self.faults[study] = error.detail if isinstance(error, HTTPException) else str(error)
            _log.warning("The scores of the study %s could not be refreshed: %s", study, self.faults[study])


def _left_behind(collection: Collection) -> list[str]:
    studies = map(collection.study, collection.studies())
    return [study.name for study in studies if study.is_behind and not study.is_read_only]
