"""The link that an owner gives to raters."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from starlette.datastructures import URL

from ontolens.web.site import Site


@dataclass(frozen=True)
class RaterLink:
    address: str
    this_computer_only: bool


def rater_link(site: Site, owners_address: URL, study: str) -> RaterLink:
    """At the address that the owner uses, unless that is loopback and the server has one that others can reach."""
    origin = f"{owners_address.scheme}://{owners_address.netloc}"
    if _is_loopback(origin) and not _is_loopback(site.address):
        origin = site.address
    token = f"?token={site.keys.rater_token(study)}" if site.needs_token else ""
    return RaterLink(f"{origin}/judge/{quote(study)}{token}", _is_loopback(origin))


def _is_loopback(origin: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(origin).hostname or ""))
