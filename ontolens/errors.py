"""The one error that users of ontolens need to catch, and the wording that messages share."""

from collections.abc import Sequence


class OntolensError(ValueError):
    """Bad input, or a collection that cannot be used. Nothing was changed."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], separator: str = ", ", most: int = 5) -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*items[:most], *more])
