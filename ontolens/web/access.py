"""Who may ask what. Every request passes here first."""

import hmac
import re
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ontolens.web.refusals import refusal
from ontolens.web.site import Site

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_JUDGING = re.compile(r"/judge/([^/]+)(/.*)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; form-action 'self';"
        " frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Access:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        self._cookie = f"ontolens-{urlsplit(site.address).port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            self._check_origin(request)
            answer = self._admit(request) or self._app
        except HTTPException as error:
            answer = refusal(request, error)
        await answer(scope, receive, send_guarded)

    def _check_origin(self, request: Request) -> None:
        """A page on another site can link to ours, and do nothing else."""
        headers, host = request.headers, request.headers.get("host", "")
        if not self._site.needs_token and not _LOOPBACK.fullmatch(host):  # Any site can point its name at 127.0.0.1.
            raise HTTPException(403, "With no token, the server answers only to 127.0.0.1 and localhost. See --token.")
        is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document" and _is_page(request)
        if (is_foreign and not is_link) or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from other sites are refused. Open this address in a tab of its own.")

    def _admit(self, request: Request) -> Response | None:
        """None to go on."""
        site, path, in_address = self._site, request.scope["path"], request.query_params.get("token", "")
        if not site.needs_token or path.startswith("/static/"):
            return None
        judging = _JUDGING.fullmatch(path)
        if judging and _matches(in_address, site.keys.rater_token(judging[1])):
            return None
        owner = site.keys.owner_token
        if _matches(in_address, owner) and path == "/":
            response = RedirectResponse("/", 303)  # Which takes the token out of the address bar.
            response.set_cookie(self._cookie, owner, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if any(_matches(each, owner) for each in (in_address, bearer, request.cookies.get(self._cookie, ""))):
            return None
        wanted = "the link that the study's owner gave you" if judging else "the address that `ontolens serve` printed"
        raise HTTPException(401, f"This needs a token. Open {wanted}.", {"WWW-Authenticate": "Bearer"})


def _is_page(request: Request) -> bool:
    path = request.scope["path"]
    return not (path.startswith("/api/") or (path == "/sparql" and "query" in request.query_params))


def _matches(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())
