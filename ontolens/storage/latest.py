"""Keeping in memory the last of something that is slow to load."""

from collections.abc import Callable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Latest(Generic[_Value]):
    def __init__(self) -> None:
        self._kept: tuple[str, _Value] | None = None

    def under(self, token: str, load: Callable[[], _Value]) -> _Value:
        """With an empty token, it is loaded and not kept."""
        if (kept := self._kept) is None or kept[0] != token:
            kept = (token, load())
            self._kept = kept if token else self._kept
        return kept[1]
