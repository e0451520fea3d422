"""What every system is asked: real vectors with simulated annotations, filters of five shares, and the true answers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from patch_vectors import PATCHES, patch_vectors, pictures
from simulated import PARENTS, SITES

from ontology.namespaces import OL, OWN

K = 10
NAMESPACES = {"site": OWN, "type": OL}
QUERY_PICTURES = 100


class Case(NamedTuple):
    label: str
    share: float
    by_site: bool = False
    by_type: bool = False
    window: float = 0
    """The width of the range of depths, which run from 0 to 100."""

    @property
    def where(self) -> str | None:
        parts = ["ol:site ?site"] * self.by_site + ["ol:bottomType ?type"] * self.by_type
        parts += [":depth ?depth FILTER(?depth >= ?low && ?depth < ?high)"] * bool(self.window)
        return f"?image {' ; '.join(parts)}" if parts else None


CASES = [
    Case("100%: range", 1, window=200),
    Case("50%: term", 0.5, by_type=True),
    Case("10%: term, range", 0.1, by_type=True, window=20),
    Case("1%: site", 0.01, by_site=True),
    Case("0.1%: site, term, range", 0.001, by_site=True, by_type=True, window=20),
]
NO_FILTER = Case("No filter", 1)


class Question(NamedTuple):
    case: Case
    vector: np.ndarray
    constants: dict[str, Any]
    """Those that the case has of site, type, low and high."""


class Workload:
    """Half of the queries are held-out patches of the collection's pictures, and half are from other pictures."""

    def __init__(self, data: Path, size: int) -> None:
        self.random = random = np.random.default_rng(0)
        files, spare = pictures(data), QUERY_PICTURES * PATCHES // 2
        count = -(-(size + spare) // PATCHES)
        if len(files) < count + QUERY_PICTURES:
            raise SystemExit(
                f"{size:,} vectors take {count + QUERY_PICTURES:,} pictures, and {data} has {len(files):,}."
            )
        own, others = (patch_vectors(each).reshape(-1, 384) for each in (files[:count], files[-QUERY_PICTURES:]))
        order = random.permutation(len(own))
        self.vectors = np.asarray(own[np.sort(order[:size])])
        pairs = np.stack([own[order[-spare:]], random.permutation(others)[:spare]], axis=1)
        self._unused = iter(np.asarray(pairs).reshape(-1, 384))
        self.names = [f"chip-{n}" for n in range(size)]
        self.sites = np.array([f"S{n}" for n in random.integers(SITES, size=size)])
        self.types = random.choice(list(PARENTS), size)
        self.parents = np.array([PARENTS[each] for each in self.types])
        self.depths = random.uniform(0, 100, size).round(3)
        self.annotations = {"site": self.sites, "bottom type": self.types, "depth": self.depths}
        self._lengths, self._truths = np.vecdot(self.vectors, self.vectors), {}

    def questions(self, case: Case, count: int) -> list[Question]:
        """No vector is ever asked about twice."""
        return [Question(case, next(self._unused), self._constants(case)) for _ in range(count)]

    def _constants(self, case: Case) -> dict[str, Any]:
        low = float(self.random.uniform(*sorted([0, 100 - case.window])))
        site, kind = f"S{self.random.integers(SITES)}", str(self.random.choice(["Ripples", "Biogenic"]))
        used = {"site": case.by_site, "type": case.by_type, "low": case.window, "high": case.window}
        drawn = {"site": site, "type": kind, "low": low, "high": low + case.window}
        return {name: value for name, value in drawn.items() if used[name]}

    def recalls(self, questions: list[Question], answers: list[list[str]], tolerance: float = 0) -> np.ndarray:
        """The share of the true ten that each answer holds, by float64 numpy. A tie with the tenth counts."""
        shares = []
        for question, names in zip(questions, answers, strict=False):
            passes, rows = self._passes(question), np.unique([int(name.removeprefix("chip-")) for name in names])
            if (key := question.vector.tobytes()) not in self._truths:
                rough = np.where(passes, self._lengths - 2 * (self.vectors @ question.vector), np.inf)
                near = np.argpartition(rough, 20 * K)[: 20 * K]
                self._truths[key] = np.sort(self._distances(near[passes[near]], question))[:K]
            best = self._truths[key]
            shares.append(
                np.sum((self._distances(rows, question) <= best[-1] * (1 + tolerance)) & passes[rows]) / len(best)
            )
        return np.array(shares)

    def _passes(self, question: Question) -> np.ndarray:
        given = question.constants
        passes = (self.depths >= given.get("low", 0)) & (self.depths < given.get("high", np.inf))
        for name, column in (("site", self.sites), ("type", self.parents)):
            passes &= name not in given or column == given[name]
        return passes

    def _distances(self, rows: np.ndarray, question: Question) -> np.ndarray:
        return np.linalg.norm(self.vectors[rows] - question.vector.astype(float), axis=1)


def with_constants(question: Question) -> str:
    """The filter with its constants written into the text."""
    where = question.case.where
    for name, value in question.constants.items():
        where = where.replace(f"?{name}", f"<{NAMESPACES[name]}{value}>" if name in NAMESPACES else f"{value:.17e}")
    return where
