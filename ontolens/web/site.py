"""What the routes of one server share."""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from ontolens.annotating.undoing import Undo
from ontolens.collection import Collection
from ontolens.web.keys import Keys
from ontolens.web.lanes import Lane


class Site:
    def __init__(self, path: Path, address: str, needs_token: bool, new_token: bool, timeout: float) -> None:
        with Collection(path) as collection:
            self.path = collection.path
        self.address = address
        self.needs_token = needs_token
        self.timeout = timeout
        self.keys = Keys(self.path, renew=new_token)
        self.undos: dict[str, Undo] = {}
        """Of the last edits, oldest first."""
        self.resources = ExitStack()
        self._lanes: list[Lane] = []
        self.reading = self._lane("searches", 4, 500)
        self.writing = self._lane("changes", 1, 500)
        self.drawing = self._lane("pictures", 2, 2000)
        self.surveying = self._lane("overviews", 1, 50)  # The first of a huge mosaic takes minutes.
        self.querying = self._lane("SPARQL queries", 6, 50, patience=3)  # Users' own text, which may run away.
        self.computing = self._lane("reports and suggestions", 2, 8)

    def _lane(self, work: str, width: int, most_waiting: int, patience: float = math.inf) -> Lane:
        lane = self.resources.enter_context(closing(Lane(self.path, work, width, most_waiting, patience)))
        self._lanes.append(lane)
        return lane

    @property
    def is_busy(self) -> bool:
        return any(lane.is_busy for lane in self._lanes)

    def interrupt(self) -> None:
        """Stop every SPARQL query that is running."""
        for lane in self._lanes:
            lane.interrupt()

    def close(self) -> None:
        self.resources.close()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
