"""The rater's page and all that it needs. A rater's token opens these routes, so they judge and do nothing else.

No answer may hold an image's name, annotations or scores, and neither may a refusal.
"""

import logging
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, StringConstraints

from ontolens.collection import Collection
from ontolens.errors import OntolensError
from ontolens.rating.ledger import TooFewImagesError
from ontolens.rating.options import study_name
from ontolens.rating.study import ConflictingVerdictError, Study
from ontolens.web.downloads import PngResponse
from ontolens.web.judging_desk import TheDesk, existing, open_desk
from ontolens.web.lanes import Lane
from ontolens.web.pages import page
from ontolens.web.site import TheSite
from ontolens.web.tickets import Tickets

router = APIRouter(prefix="/judge/{study}", tags=["Judging"], lifespan=open_desk)

_SIDE = 1024
_Result = TypeVar("_Result")
_RaterName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
_Attempt = Annotated[int, Field(ge=0, description="How many verdicts on this pair were undone before this one.")]

_log = logging.getLogger(__name__)


class PairWanted(BaseModel):
    rater: _RaterName
    waiting: list[str] = Field([], max_length=50, description="The tickets that the rater holds and has yet to send.")


class DrawnPair(BaseModel):
    ticket: str
    judged: int = Field(description="How many judgments this rater has made.")


class Verdict(BaseModel):
    ticket: str
    rater: _RaterName
    winner: Literal["left", "same", "right"]
    attempt: _Attempt = 0
    simulated: bool = False


class Retraction(BaseModel):
    ticket: str
    attempt: _Attempt = 0


async def _name(study: str) -> str:
    return study_name(study)


async def _tickets(study: str, site: TheSite) -> Tickets:
    return Tickets(site.keys.secret, study_name(study))


_Name = Annotated[str, Depends(_name)]
_TheTickets = Annotated[Tickets, Depends(_tickets)]


async def _discreetly(lane: Lane, call: Callable[[Collection], _Result]) -> _Result:
    """The library's other messages may name images and files, so those go to the server's log."""
    try:
        return await lane.run(call)
    except (ConflictingVerdictError, TooFewImagesError) as error:
        raise HTTPException(409, str(error)) from error
    except OntolensError as error:
        _log.warning("A rater's request failed: %s", error)
        raise HTTPException(503, "The collection cannot be used now. The server's log tells its owner why.") from error


@router.get("", include_in_schema=False)
async def judging_page(name: _Name, tickets: _TheTickets, site: TheSite) -> HTMLResponse:
    outline = await _discreetly(site.reading, lambda collection: existing(collection, name).outline())
    if outline.read_only:
        raise HTTPException(409, "The collection is read-only, so it takes no judgments.")
    return page("judge.html", study=outline, series=tickets.series)


@router.post("/pairs")
async def draw_pair(wanted: PairWanted, name: _Name, tickets: _TheTickets, site: TheSite, desk: TheDesk) -> DrawnPair:
    """Draw a rater's next pair, which stores nothing."""
    waiting, without = [tickets.read(each).pair() for each in wanted.waiting], desk.passed_over(name)

    def draw(collection: Collection) -> DrawnPair:
        study = existing(collection, name)
        pair = study.next_pair(wanted.rater, waiting=waiting, without=without)
        return DrawnPair(ticket=tickets.write(pair), judged=study.judged_by(wanted.rater))

    return await _discreetly(site.reading, draw)


@router.get("/pairs/{ticket}/{side}", response_class=PngResponse)
async def pair_picture(
    ticket: str, side: Literal["left", "right"], name: _Name, tickets: _TheTickets, site: TheSite, desk: TheDesk
) -> Response:
    """One of a pair's two pictures, or 410 if it cannot be shown."""
    number = tickets.read(ticket).numbers[side == "right"]

    def picture(collection: Collection) -> bytes | None:
        image = _name_of(collection.study(name), number)
        try:
            return collection.picture(image, side=_SIDE)
        except OntolensError:
            return None

    if (png := await _discreetly(site.drawing, picture)) is None:
        desk.pass_over(name, number)
        raise HTTPException(410, "This image cannot be shown.")
    return PngResponse(png, headers={"Cache-Control": "no-store"})


@router.post("/votes", status_code=204)
async def vote(verdict: Verdict, name: _Name, tickets: _TheTickets, site: TheSite, desk: TheDesk) -> None:
    """Store a verdict, which is on disk once this answers. Sending it again changes nothing."""
    ticket = tickets.read(verdict.ticket)

    def judge(collection: Collection) -> None:
        study = collection.study(name)
        pair = ticket.pair(*(_name_of(study, number) for number in ticket.numbers))
        study.judge(pair, verdict.winner, verdict.rater, simulated=verdict.simulated, attempt=verdict.attempt)

    await _discreetly(site.writing, judge)
    desk.scorekeeper.notice(name)


@router.post("/undo", status_code=204)
async def undo(retraction: Retraction, name: _Name, tickets: _TheTickets, site: TheSite, desk: TheDesk) -> None:
    """Take back one attempt's verdict. Sending it again changes nothing."""
    pair = tickets.read(retraction.ticket).pair()
    await _discreetly(site.writing, lambda collection: collection.study(name).undo(pair, attempt=retraction.attempt))
    desk.scorekeeper.notice(name)


def _name_of(study: Study, number: int) -> str:
    if (image := study.image_name(number)) is None:
        raise HTTPException(410, "An image of this pair was removed from the collection.")
    return image
