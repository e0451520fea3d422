"""The one error that users of ontolens need to catch, and the wording that messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ontology.errors import OntologyError


class OntolensError(ValueError):
    """Bad input, or a collection that cannot be used. Nothing was changed."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the failures that users can cause into an OntolensError."""
    try:
        yield
    except OntologyError as error:
        raise OntolensError(str(error)) from error
    except UnicodeEncodeError as error:
        raise OntolensError(f"{error.object!a} is not valid Unicode text.") from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise OntolensError(f"{place}{error.strerror or error}.") from error


def counted(number: int, noun: str) -> str:
    plural = "queries" if noun == "query" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Sequence[str], separator: str = ", ", most: int = 5) -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*items[:most], *more])
