"""Making the OpenAPI description say what the guards and `refusal` do, which FastAPI cannot see."""

from typing import Any

from fastapi import FastAPI

Json = dict[str, Any]

SUMMARY = (
    "Search, annotate and judge the images of one collection, and query it with SPARQL."
    ' Every refusal has a status of 400 or more and the body `{"detail": message}`.'
)

_REFUSAL = {
    "title": "Refusal",
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"type": "string", "description": "The cause, and the fix if there is one."}},
}
_TOKEN = (
    "The token in the address that `ontolens serve` prints. It is needed only with --token or beyond loopback."
    " A rater's token opens only /judge/{study} and the paths under it."
)
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": _TOKEN},
    "address": {"type": "apiKey", "in": "query", "name": "token", "description": "The same, in the address."},
}


class DescribedApp(FastAPI):
    def openapi(self) -> Json:
        return self.openapi_schema or _completed(super().openapi())


def _completed(description: Json) -> Json:
    components = description.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    schemas["Refusal"] = _REFUSAL
    components["securitySchemes"] = _SCHEMES
    description["security"] = [*({name: []} for name in _SCHEMES), {}]
    for operation in (each for methods in description["paths"].values() for each in methods.values()):
        responses = operation["responses"]
        if "422" in responses:
            responses["422"]["description"] = "A parameter or a field is missing, or of the wrong kind."
        responses.setdefault("4XX", {"description": "Bad input, a missing token, or a limit that was passed."})
        responses.setdefault("5XX", {"description": "The server is busy (503, with Retry-After), or it failed."})
        for status, response in responses.items():
            if status[0] in "45":
                response["content"] = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    return description
