"""Maps and sheets carry a mark, so that one which is saved among the images is not taken for another."""

from contextlib import suppress
from pathlib import Path

MARK = "Drawn by ontolens"
_WITHIN_BYTES = 2048


def is_own_picture(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return MARK.encode() in file.read(_WITHIN_BYTES)
    return False
