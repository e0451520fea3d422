"""Progress on standard error, for work that takes long enough to need it."""

import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeVar

QUIET_SECONDS = 0.5
LOG_EVERY_SECONDS = 5.0

_Item = TypeVar("_Item")


def track(items: Iterable[_Item], total: int, doing: str) -> Iterator[_Item]:
    """Yield the items. A terminal gets a bar, and a log gets a line now and then."""
    remaining, last_shown = iter(items), time.monotonic()
    for done, item in enumerate(remaining):
        waited = time.monotonic() - last_shown
        if waited > QUIET_SECONDS and sys.stderr.isatty():
            from rich import console, progress

            with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
                yield from bar.track(chain([item], remaining), total, completed=done, description=doing)
            return
        if waited > LOG_EVERY_SECONDS:
            print(f"{doing}: {done:,} of {total:,}", file=sys.stderr)
            last_shown = time.monotonic()
        yield item
