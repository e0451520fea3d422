"""Choosing among media types by an Accept header."""

from collections.abc import Iterable
from contextlib import suppress


def preferred(accept: str, offered: Iterable[str]) -> str | None:
    """The offer of the highest quality. Of equals: one that is named outright, and then the first offered."""
    qualities = _qualities(accept.strip() or "*/*")

    def rank(offer: str) -> tuple[float, bool]:
        ranges = (offer, f"{offer.partition('/')[0]}/*", "*/*")
        return next((qualities[each] for each in ranges if each in qualities), 0), offer in qualities

    return max((offer for offer in offered if rank(offer)[0] > 0), key=rank, default=None)


def _qualities(accept: str) -> dict[str, float]:
    qualities = {}
    for item in accept.lower().split(","):
        media_type, *parameters = (each.strip() for each in item.split(";"))
        with suppress(ValueError):
            qualities[media_type] = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1)
    return qualities
