"""The hierarchy of terms, with the number of images under each, for `info`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ontolens.cache.view import View
from ontology.hierarchy import Hierarchy
from ontology.terms import Term

MOST_BRANCHES = 5000
_DEEPEST = 40


@dataclass(frozen=True)
class Branch:
    label: str
    term: str
    """For SPARQL."""
    images: int
    """With this term or one below it."""
    below: list["Branch"]


class TermTree:
    """Of the terms in `counts`. One with several parents stands under each, and is unfolded under the first."""

    def __init__(self, view: View, hierarchy: Hierarchy, counts: Mapping[Term, int]) -> None:
        self._lexicon, self._counts = view.lexicon, counts
        self._order = sorted(counts, key=lambda each: (-counts[each], view.lexicon.label(each).casefold(), each))
        self._children: dict[Term, list[Term]] = defaultdict(list)
        for term in self._order:
            for parent in hierarchy.parents.get(term, set()) & counts.keys() - {term}:
                self._children[parent].append(term)
        self._unfolded: set[Term] = set()

    def roots(self) -> list[Branch]:
        below = {child for children in self._children.values() for child in children}
        tops = [self.branch(each) for each in self._order if each not in below and self._has_room]
        return tops + [
            self.branch(each) for each in self._order if each not in self._unfolded and self._has_room
        ]  # Cycles.

    @property
    def _has_room(self) -> bool:
        return len(self._unfolded) < MOST_BRANCHES

    def branch(self, term: Term, depth: int = 0) -> Branch:
        children = [] if term in self._unfolded or depth == _DEEPEST else self._children[term]
        self._unfolded.add(term)
        below = [self.branch(each, depth + 1) for each in children if self._has_room]
        return Branch(self._lexicon.label(term), self._lexicon.compact(term), self._counts.get(term, 0), below)
