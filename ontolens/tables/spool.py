"""Setting a table's rows aside on disk, since its header is known only once all have been seen."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

_Row = TypeVar("_Row")


@contextmanager
def spooled(batches: Iterable[list[_Row]]) -> Iterator[Iterator[_Row]]:
    """Takes all the batches first, and then gives their rows."""
    with tempfile.TemporaryFile() as file:
        count = sum(bool(file.write(pickle.dumps(batch))) for batch in batches)
        file.seek(0)
        yield chain.from_iterable(pickle.load(file) for _ in range(count))
