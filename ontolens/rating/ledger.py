"""A study's judgments kept in memory, so that drawing a pair reads only what is new."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from threadpoolctl import ThreadpoolController

from complexity.judgments import UNKNOWN, Indices, Judgments
from complexity.pairs import Draw, PairRules, Standing, extended, next_pair
from ontolens.errors import OntolensError
from ontolens.rating.storing import image_stamp
from ontolens.storage.judgments import Ballots, last_judgment
from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision
from ontolens.workspace import Workspace
from ontology.lexicon import fold

_ALWAYS_FITTED = 2000  # Judgments, up to which a fit takes a few milliseconds.
_GROWTH_BETWEEN_FITS = 0.02


class TooFewImagesError(OntolensError):
    """No pair can be drawn."""


class Ledger:
    """Images go in and come out as ids. Within, they are numbered by their place among all of the collection's."""

    def __init__(self, study: str) -> None:
        self.lock = threading.Lock()
        self._study = study
        self._revision: Revision | None = None
        self._undo_count = 0
        self._start_again([])

    def _start_again(self, images: list[int]) -> None:
        self._images, none = np.array(images, np.intp), np.empty(0, np.intp)
        self._ids, self._all = none, Judgments(len(images), none, none, none, none)
        self._is_random = self._counts = np.empty(0, np.bool_)
        self._raters: dict[str, int] = {}
        self._last = (0, "")
        self._fit: tuple[int, Standing] | None = None

    def catch_up(self, reader: Reader) -> None:
        ballots, known, revision = Ballots(reader, self._study), self._revision, reader.revision()
        self._revision = None  # So that a failure half way leaves nothing to be trusted.
        if not (known and self._continues(reader, known)):
            self._start_again(list(reader.image_ids()))
            self._image_stamp, known = image_stamp(reader), None
        elif (revision, ballots.undo_count()) != (known, self._undo_count):
            self._counts = ~np.isin(self._ids, ballots.uncounted())
        if revision != known:
            setting = reader.setting(f"study {self._study}", {})
            self._rules = PairRules(**setting.get("rules", {}))
            self._offered = np.flatnonzero(np.isin(self._images, setting.get("images", self._images)))
        self._append(ballots.after(self._last[0]))
        self._last, self._undo_count, self._revision = last_judgment(reader), ballots.undo_count(), revision

    def _continues(self, reader: Reader, known: Revision) -> bool:
        """Whether this is the same history, with the same images."""
        if reader.revision(known.number) != known or last_judgment(reader, self._last[0]) != self._last:
            return False
        return reader.revision() == known or image_stamp(reader) == self._image_stamp

    def _append(self, rows: Sequence[tuple[int, int, int, int, bool, bool, str]]) -> None:
        if not rows:
            return
        *numbers, names = zip(*rows, strict=True)
        ids, left, right, outcome, is_random, counts = np.array(numbers, np.intp)
        raters = {name: self._raters.setdefault(fold(name), len(self._raters)) for name in set(names) if name}
        rater = [raters.get(name, UNKNOWN) for name in names]
        left, right = self._places(left), self._places(right)
        kept = (left >= 0) & (right >= 0) & (left != right)
        self._all = extended(self._all, np.column_stack([left, right, outcome, rater])[kept])
        self._ids = np.append(self._ids, ids[kept])
        self._is_random = np.append(self._is_random, is_random[kept] == 1)
        self._counts = np.append(self._counts, counts[kept] == 1)

    def _places(self, ids: Indices) -> Indices:
        """-1 for an image that is gone."""
        places = self._images.searchsorted(ids)
        return np.where(self._images.searchsorted(ids, "right") > places, places, -1)

    def _number_of(self, rater: str) -> int:
        return self._raters.get(fold(rater), len(self._raters))

    def judged_by(self, rater: str) -> int:
        return int(np.count_nonzero(self._counts & (self._all.rater == self._number_of(rater))))

    def sizes(self) -> tuple[int, int, int]:
        """How many images are offered, how many judgments count, and how many named raters made them."""
        raters = self._all.rater[self._counts]
        return len(self._offered), len(raters), int(np.count_nonzero(np.bincount(raters[raters != UNKNOWN])))

    def draw(self, rater: str, waiting: Iterable[Draw], without: Iterable[int], random: Generator) -> Draw:
        offered = self._offered[~np.isin(self._offered, self._places(np.fromiter(without, np.intp)))]
        if len(offered) < 2:
            raise TooFewImagesError(f"The study {self._study!r} has fewer than two images to judge.")
        placed = ((self._places(np.array(each[:2])).tolist(), each.drawn) for each in waiting)
        held = [Draw(left, right, drawn) for (left, right), drawn in placed if min(left, right) >= 0]
        judgments, is_random = self._all.where(self._counts), self._is_random[self._counts]
        left, right, drawn = next_pair(
            judgments,
            is_random,
            offered,
            self._number_of(rater),
            self._rules,
            random,
            waiting=held,
            standing=self._standing,
        )
        return Draw(int(self._images[left]), int(self._images[right]), drawn)

    def _standing(self, judgments: Judgments) -> Standing:
        count = len(judgments)
        if not self._fit or count <= _ALWAYS_FITTED or abs(count - self._fit[0]) > _GROWTH_BETWEEN_FITS * count:
            with _thread_pools().limit(limits=1, user_api="blas"):  # BLAS threads slow a fit on a busy machine.
                self._fit = count, Standing.of(judgments)
        return self._fit[1]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@lru_cache(maxsize=16)
def _ledger(root: Path, study: str) -> Ledger:
    """One for all of a process's `Collection`s on a folder, so that a server loads a study once."""
    return Ledger(study)


@contextmanager
def current_ledger(workspace: Workspace, study: str) -> Iterator[tuple[Ledger, Reader]]:
    ledger = _ledger(workspace.root, study)
    with workspace.turn(), ledger.lock, workspace.database.read() as reader:  # Locked first, so time runs forward.
        ledger.catch_up(reader)
        yield ledger, reader
