"""The pieces of HTML that displays are made of. Users' text is escaped by the templates in `markup.html`."""

import base64
import io
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup
from PIL import Image

from ontolens.searching.hits import as_text

MOST_ROWS = 40
_MOST_CHARACTERS = 200


class Cell(NamedTuple):
    text: str
    is_number: bool = False
    picture: str = ""


@cache
def _macros() -> Any:
    loader = jinja2.PackageLoader("ontolens.notebook", "")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template("markup.html").module


def macro(name: str, *arguments: object) -> Markup:
    return Markup(getattr(_macros(), name)(*arguments))


def box(title: str, parts: Iterable[str], is_simulated: bool = False) -> str:
    """A whole display. A part is markup, or else a remark."""
    return str(macro("box", title, list(filter(None, parts)), is_simulated))


def table(header: Sequence[object], rows: Sequence[Sequence[object]], total: int = 0) -> Markup:
    """The first rows. Give `total` if there are more than `rows`."""
    cells = [list(map(cell, row)) for row in rows[:MOST_ROWS]]
    numeric = [any(row[column].is_number for row in cells) for column in range(len(header))]
    return macro("table", header, cells, numeric, total or len(rows)) if rows else Markup()


def cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    text = "" if value is None else as_text(value)
    return Cell(text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS), type(value) in (int, float))


def data_url(picture: Image.Image | None) -> str:
    """As JPEG, which keeps a notebook's file small. What is transparent becomes light grey."""
    if picture is None:
        return ""
    opaque, content = Image.new("RGB", picture.size, "#eef1f4"), io.BytesIO()
    opaque.paste(picture, mask=picture)
    opaque.save(content, "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
