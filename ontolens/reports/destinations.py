"""Where a report's HTML goes: to a path, or into a file that is already open."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from ontolens.files import StrPath, replacing

Destination = Path | IO[bytes] | None


def destination(given: StrPath | IO[bytes] | None) -> Destination:
    return Path(given).expanduser() if isinstance(given, str | os.PathLike) else given


def opened(report: Path | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    return replacing(report) if isinstance(report, Path) else nullcontext(report)
