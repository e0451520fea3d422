"""What the routes of one server share."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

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
        self.resources = ExitStack()
        self.reading = self._lane("searches", 4, 500)
        self.writing = self._lane("changes", 1, 500)
        self.drawing = self._lane("pictures", 2, 2000)
        self.querying = self._lane("SPARQL queries", 6, 0)  # Users' own text, which may run to the time limit.
        self.computing = self._lane("reports and suggestions", 2, 8)

    def _lane(self, work: str, width: int, most_waiting: int) -> Lane:
        return self.resources.enter_context(closing(Lane(self.path, work, width, most_waiting)))

    def close(self) -> None:
        self.resources.close()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
