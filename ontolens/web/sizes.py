"""Refusing a request that is too large, before it is read, or whose body stalls."""

from anyio import move_on_after
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ontolens.web import limits
from ontolens.web.refusals import refusal


class SizeLimits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, received, is_complete = Request(scope), 0, False
        is_upload = scope["path"] == "/api/uploads"
        most = limits.MOST_UPLOAD_BYTES if is_upload else limits.MOST_BODY_BYTES
        too_large = HTTPException(413, f"{'An upload' if is_upload else 'A request'} may hold up to {most >> 20} MiB.")

        async def receive_counted() -> Message:
            nonlocal received, is_complete
            with move_on_after(None if is_complete else limits.MOST_SILENT_SECONDS) as silence:
                message = await receive()
            if silence.cancelled_caught:
                stalled = f"The request's body stalled for {limits.MOST_SILENT_SECONDS} s, which is the limit."
                raise HTTPException(408, stalled, {"Connection": "close"})
            is_complete = not message.get("more_body", False)
            received += len(message.get("body", b""))
            if received > most:
                raise too_large
            return message

        answer = self._app
        if len(scope["query_string"]) > limits.MOST_ADDRESS_BYTES:
            too_long = f"An address may hold up to {limits.MOST_ADDRESS_BYTES:,} bytes. Shorten the query, or POST it."
            answer = refusal(request, HTTPException(414, too_long))
        elif int(request.headers.get("content-length", 0)) > most:
            answer = refusal(request, too_large)
        await answer(scope, receive_counted, send)
