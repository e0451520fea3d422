"""Errors as answers: a page for a person, and {"detail": message} for a program."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ontolens.errors import listed
from ontolens.web.negotiation import preferred
from ontolens.web.pages import page
from ontolens.web.wording import in_web_words

_MOST_CHARACTERS = 4_000


def wants_page(request: Request) -> bool:
    return preferred(request.headers.get("accept", ""), ["application/json", "text/html"]) == "text/html"


def refusal(request: Request, error: Exception) -> Response:
    status, message, headers = 400, str(error), None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors()]
        status, message = 422, f"{listed(faults, '; ')}."
    message = message.encode(errors="replace").decode()  # It may quote a lone surrogate.
    if len(message) > _MOST_CHARACTERS:  # Or a whole request.
        message = f"{message[: _MOST_CHARACTERS // 2]} … {message[-_MOST_CHARACTERS // 2 :]}"
    message = in_web_words(message)
    if not wants_page(request):
        return JSONResponse({"detail": message}, status, headers)
    response = page("refusal.html", message=message, status=status)
    response.status_code = status
    response.headers.update(headers or {})
    return response
