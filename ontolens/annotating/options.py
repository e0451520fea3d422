"""How a table is to be read."""

from collections.abc import Mapping, Sequence
from typing import TypedDict


class TableOptions(TypedDict, total=False):
    key: str | None
    """The column that names the images."""
    map: Mapping[str, str]
    """A property for a column, or for comma-separated columns that form a hierarchy, broadest first."""
    terms: Mapping[str, str | Sequence[str]]
    """The term or terms to put a value under."""
    text: Sequence[str]
    """Columns to keep as text, even where they look like numbers."""
    decimal: str | None
    encoding: str | None
    skip_missing: bool
    """Pass over the rows that name no image of the collection."""
