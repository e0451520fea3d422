"""Who may ask what. Every request passes here first."""

import asyncio
import hmac
import re
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ontolens.web.refusals import refusal, wants_page
from ontolens.web.site import Site

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE | re.ASCII)
_JUDGING = re.compile(r"/judge/([^/]+)(/.*)?")
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; form-action 'self';"
    " frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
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
        request, has_started = Request(scope), False

        async def send_guarded(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def fail(status: int, message: str) -> None:
            if not has_started:
                failure = refusal(request, HTTPException(status, message, {"Connection": "close"}))
                await failure(scope, receive, send_guarded)

        try:
            self._check_origin(request)
            answer = self._admit(request) or self._app
        except HTTPException as error:
            answer = refusal(request, error)
        try:
            await answer(scope, receive, send_guarded)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:  # By uvicorn, when its time for shutting down is over.
            await fail(503, "The server is stopping.")
        except Exception:
            await fail(500, "The server failed. The terminal in which it runs shows why.")
            raise  # For uvicorn to log.

    def _check_origin(self, request: Request) -> None:
        """A page on another site can link to ours, and do nothing else."""
        headers, host = request.headers, request.headers.get("host", "")
        if not self._site.needs_token and not _LOOPBACK.fullmatch(host):  # Any site can point its name at 127.0.0.1.
            raise HTTPException(403, "With no token, the server answers only to 127.0.0.1 and localhost. See --token.")
        is_link = headers.get("sec-fetch-dest") == "document" and _is_page(request)
        if (is_foreign(request) and not is_link) or headers.get("origin") not in (
            None,
            f"http://{host}",
            f"https://{host}",
        ):
            raise HTTPException(403, "Requests from other sites are refused. Open this address in a tab of its own.")

    def _admit(self, request: Request) -> Response | None:
        """None to go on."""
        site, path, in_address = self._site, request.scope["path"], request.query_params.get("token", "")
        if not site.needs_token or path.startswith("/static/"):
            return None
        owner, judging = site.keys.owner_token, _JUDGING.fullmatch(path)
        if _matches(owner, in_address) and _is_page(request) and (path == "/" or wants_page(request)):
            return self._signed_in(request)
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        bearer = credentials.strip() if scheme.lower() == "bearer" else ""
        if _matches(owner, in_address, bearer, request.cookies.get(self._cookie, "")):
            return None
        if judging and _matches(site.keys.rater_token(judging[1]), in_address, bearer):
            return None
        wanted = "the link that the study's owner gave you" if judging else "the address that `ontolens serve` printed"
        raise HTTPException(401, f"This needs a token. Open {wanted}.", {"WWW-Authenticate": "Bearer"})

    def _signed_in(self, request: Request) -> Response:
        """The same page, with the token moved from the address bar to a cookie."""
        path = "/" + quote(request.scope["path"].lstrip("/"))  # Two slashes would lead to another host.
        others = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        response = RedirectResponse(f"{path}?{others}" if others else path, 303)
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(self._cookie, self._site.keys.owner_token, httponly=True, samesite="lax", secure=is_secure)
        return response


def is_foreign(request: Request) -> bool:
    """Whether the browser says that another site sent it. Another port is another site."""
    return request.headers.get("sec-fetch-site") in ("same-site", "cross-site")


def _is_page(request: Request) -> bool:
    path = request.scope["path"]
    judging = _JUDGING.fullmatch(path)
    is_query = path == "/sparql" and "query" in request.query_params
    return request.method == "GET" and not (path.startswith("/api/") or is_query or (judging and judging[2]))


def _matches(token: str, *given: str) -> bool:
    return any(hmac.compare_digest(each.encode(errors="replace"), token.encode()) for each in given)
