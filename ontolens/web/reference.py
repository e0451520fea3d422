"""An OpenAPI description, rearranged for a person to read."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from ontolens.web.description import Json

_DEEPEST = 4
_BOUNDS = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most", "exclusiveMaximum": "below"}
_SAMPLES: Json = {"integer": 1, "number": 1, "boolean": True}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    is_required: bool
    description: str
    depth: int = 0


@dataclass(frozen=True)
class Content:
    media_types: list[str]
    kind: str
    fields: list[Field]


@dataclass(frozen=True)
class Route:
    anchor: str
    method: str
    path: str
    summary: str
    description: str
    parameters: list[Field]
    body: Content | None
    status: str
    answer: Content | None
    curl: str


class Reference:
    def __init__(self, description: Json, address: str, needs_token: bool) -> None:
        self._description, self._address, self._needs_token = description, address, needs_token

    def by_tag(self) -> dict[str, list[Route]]:
        routes = defaultdict(list)
        for path, methods in self._description["paths"].items():
            for method, operation in methods.items():
                routes[operation.get("tags", ["Other"])[0]].append(self._route(method.upper(), path, operation))
        return routes

    def _route(self, method: str, path: str, operation: Json) -> Route:
        status, response = min(operation["responses"].items(), key=lambda each: each[0])
        parameters = [
            self._field(each["name"], {**each["schema"], **each}, each.get("required", False))
            for each in operation.get("parameters", [])
        ]
        first_sentence, *rest = re.split(r"(?<=\.)\s+", operation.get("description", ""), maxsplit=1)
        return Route(
            anchor=operation["operationId"],
            method=method,
            path=path,
            summary=first_sentence.rstrip(".") or operation.get("summary", ""),
            description="".join(rest),
            parameters=parameters,
            body=self._content(operation.get("requestBody", {})),
            status=status,
            answer=self._content(response),
            curl=self._curl(method, path, operation),
        )

    def _content(self, holder: Json) -> Content | None:
        if not (content := holder.get("content")):
            return None
        schema = next(iter(content.values())).get("schema", {})
        return Content(list(content), self._kind(schema) if schema else "", list(self._fields(schema, ())))

    def _choices(self, schema: Json) -> list[Json]:
        """What a schema may be, with references followed."""
        if "$ref" in schema:
            return self._choices(self._description["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        members = schema.get("anyOf") or schema.get("oneOf")
        return [each for member in members for each in self._choices(member)] if members else [schema]

    def _kind(self, schema: Json, depth: int = 0) -> str:
        def kind(choice: Json) -> str:
            if values := choice.get("enum", [choice["const"]] if "const" in choice else []):
                return " | ".join(map(json.dumps, values))
            for key, container in (("items", "list"), ("additionalProperties", "map")):
                if isinstance(choice.get(key), dict) and depth < _DEEPEST:
                    inner = self._kind(choice[key], depth + 1)
                    return f"{container} of ({inner})" if "|" in inner else f"{container} of {inner}"
            return "bytes" if choice.get("format") == "binary" else str(choice.get("type", "any"))

        return " | ".join(dict.fromkeys(map(kind, self._choices(schema))))

    def _field(self, name: str, schema: Json, is_required: bool, depth: int = 0) -> Field:
        first = self._choices(schema)[0]
        facts = [f"{words} {first[key]:,.15g}" for key, words in _BOUNDS.items() if key in first]
        if schema.get("default") not in (None, "", []):
            facts.append(f"{json.dumps(schema['default'])} by default")
        stated = ", ".join(facts)
        description = f"{schema.get('description', '')} {stated[:1].upper()}{stated[1:]}{'.' if stated else ''}"
        return Field(name, self._kind(schema), is_required, description.strip(), depth)

    def _fields(self, schema: Json, above: tuple[Json, ...], depth: int = 0) -> Iterator[Field]:
        """Those of an object, or of the objects in a list or a map. An object within itself is not unfolded."""
        choices = [each for each in self._choices(schema) if each.get("type") != "null"]
        if any(each.get("type") not in ("object", "array") for each in choices):  # Any value, and not a record.
            return
        for choice in choices:
            if choice in above or depth == _DEEPEST:
                continue
            for name, inner in choice.get("properties", {}).items():
                yield self._field(name, inner, name in choice.get("required", ()), depth)
                yield from self._fields(inner, (*above, choice), depth + 1)
            if isinstance(inner := choice.get("items") or choice.get("additionalProperties"), dict):
                yield from self._fields(inner, (*above, choice), depth)

    def _sample(self, name: str, schema: Json) -> object:
        """The least that a request must hold, with capitals where the user's own text goes."""
        choice = self._choices(schema)[0]
        if known := schema.get("examples") or choice.get("examples") or choice.get("enum"):
            return known[0]
        if choice.get("type") == "object":
            return {each: self._sample(each, choice["properties"][each]) for each in choice.get("required", ())}
        if choice.get("type") == "array":
            return [self._sample(name, each) for each in choice.get("prefixItems") or [choice.get("items", {})]]
        return _SAMPLES.get(choice.get("type", ""), name.upper())

    def _curl(self, method: str, path: str, operation: Json) -> str:
        query = {}
        for each in operation.get("parameters", []):
            sample = self._sample(each["name"], each["schema"])
            if each["in"] == "path":
                path = path.replace(f"{{{each['name']}}}", quote(str(sample)))
            elif each["in"] == "query" and (each.get("required") or "examples" in each["schema"]):
                query[each["name"]] = sample
        address = f"{self._address}{path}{'?' if query else ''}{urlencode(query, doseq=True)}"
        lines = [f"curl {'' if method == 'GET' else f'-X {method} '}{shlex.quote(address)}"]
        if self._needs_token:
            lines.append('-H "Authorization: Bearer $TOKEN"')
        if content := operation.get("requestBody", {}).get("content"):
            media_type, body = next(iter(content.items()))
            sample = self._sample("@file", body.get("schema", {}))
            data = json.dumps(sample) if media_type == "application/json" else str(sample)
            lines += [f"-H 'Content-Type: {media_type}'", f"--data-binary {shlex.quote(data)}"]
        return " \\\n  ".join(lines)
