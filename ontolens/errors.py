"""The one error that users of ontolens need to catch, and the wording that messages share."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ontology.errors import OntologyError

_NO_ROOM_FOR_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMSIZE")


class OntolensError(ValueError):
    """Bad input, or a collection that cannot be used. Nothing was changed."""


def is_disk_full(error: BaseException) -> bool:
    """A quota or a limit on file size counts too. SQLite gives those only as a failed write."""
    by_sqlite = getattr(error, "sqlite_errorname", "") in _NO_ROOM_FOR_SQLITE
    return by_sqlite or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def disk_full(place: object) -> OntolensError:
    return OntolensError(
        f"{place} cannot be written, since the disk is full or failing. Nothing that was stored is lost."
        " Free some space, and run the command again."
    )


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
        if is_disk_full(error):
            raise disk_full(error.filename or "A file") from error
        place = f"{error.filename}: " if error.filename else ""
        raise OntolensError(f"{place}{error.strerror or error}.") from error


def counted(number: int, noun: str) -> str:
    plural = "queries" if noun == "query" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Sequence[str], separator: str = ", ", most: int = 5, total: int = 0) -> str:
    """Give `total` if the items are only some of all."""
    total = total or len(items)
    more = [f"and {total - most:,} more"] if total > most else []
    return separator.join([*items[:most], *more])
