"""Working through many images a batch at a time, so that memory does not grow with their number."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

AT_ONCE = 20_000

_Item = TypeVar("_Item")


def batched(items: Iterable[_Item], size: int | None = None) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size or AT_ONCE)):
        yield batch
