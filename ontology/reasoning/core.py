"""Reasoning that scales with the images: one model of what they share, and each image against that alone.

The core is every resource but the images, plus those images that say something new of others. Any other image is a
leaf, and what follows of it depends only on its own values and on the core.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ontology import namespaces as ns
from ontology import terms
from ontology.hierarchy import reachable
from ontology.reasoning.data_ranges import ANY_LITERAL, value_of
from ontology.reasoning.model import Model, ReachesBaseError, atoms_from
from ontology.reasoning.roles import Role, inverse
from ontology.reasoning.rules import Atom, Rules
from ontology.reasoning.schema import Schema, is_about_terms
from ontology.terms import Term, Triple, is_image

Pair = tuple[Role, Term]  # What a leaf has. With an inverse role, it is the object.

_LEAF = "<>"
_MOST_REMEMBERED = 200_000


class Joins(NamedTuple):
    """The image belongs in the core. Once one has joined for a cause, others need not."""

    cause: object | None
    """None if it is the image's own."""


class _Outcome(NamedTuple):
    pairs: frozenset[Pair]
    atoms: frozenset[Atom]


class Core:
    """`load` gives the asserted triples of some images. Those that `triples` link to join the given `images`."""

    def __init__(
        self, triples: Iterable[Triple], images: Iterable[Term], load: Callable[[set[Term]], Iterable[Triple]]
    ) -> None:
        facts = list(triples)
        self.schema = Schema(facts)
        self.rules = rules = Rules(self.schema)
        self.images = set[Term]()
        joining, fresh = {*images, *filter(is_image, rules.nominals | rules.same.keys())}, facts
        while joining := (joining | {each[2] for each in fresh if self._draws_in(*each)}) - self.images:
            self.images |= joining
            facts += (fresh := list(load(joining)))
        self._model = Model(rules)
        for fact in facts:
            self._model.tell(*fact)
        self.inferred = set(_unasserted(self._model.settle().triples(), facts))
        self._outcomes: dict[tuple[frozenset[Pair], frozenset[Atom]], _Outcome | None] = {}
        self._alone: dict[Pair, tuple[_Outcome | None, bool]] = {}

    def _draws_in(self, subject: Term, predicate: Term, value: Term) -> bool:
        return is_image(value) and (self._has_rules(predicate) or subject in self.rules.same)

    def _has_rules(self, prop: Term) -> bool:
        roles, pushes = self.rules.roles, self.rules.pushes
        return prop in roles.above or prop in roles.transitive or prop in pushes or inverse(prop) in pushes

    # Leaves

    @cached_property
    def data_properties(self) -> list[Term]:
        """Those whose literals can matter."""
        tested = {prop for prop, each in self.rules.tests.items() if set(each) - {(ANY_LITERAL, ns.IMAGE)}}
        stated = {role for values in self.rules.values.values() for role, _ in values}
        related = {each for role in self.rules.roles.above for each in self.rules.roles.including(role)}
        return [prop for prop in tested | stated | related if prop[0] == "<"]

    @cached_property
    def mirrored(self) -> list[Term]:
        """The properties of which a leaf can be inferred to be a value."""
        roles = {each for role, above in self.rules.roles.above.items() if role[0] == "^" for each in above}
        stated = (role for values in self.rules.values.values() for role, _ in values if role[0] == "^")
        return [each for each in roles | set(map(inverse, stated)) if each[0] == "<"]

    def conclude(self, pairs: Sequence[Pair]) -> set[Pair] | Joins:
        """What else holds of an image that has these values, unless it is no leaf."""
        found, together, atoms, rules = set[Pair](), set[Pair](), set[Atom](), self.rules
        for pair in pairs:
            prop, value = pair
            if is_about_terms(prop) and prop != ns.TYPE:
                continue
            if terms.is_literal(value):
                atoms.update(atoms_from(rules, prop, value))
                found.update((each, value) for each in rules.roles.above.get(prop, ()) if each[0] == "<")
            elif is_image(value) and value not in self.images:
                if self._has_rules(prop):
                    return Joins(None)
            else:
                outcome, is_independent = self._alone.get(pair) or self._alone.setdefault(pair, self._try(pair))
                if outcome is None:
                    return Joins(pair)
                found |= outcome.pairs
                together.update([] if is_independent else [pair])
        key = (frozenset(together), frozenset(atoms))
        if (outcome := self._outcome(*key)) is None:
            return Joins(key)
        return {each[1:] for each in _unasserted(_of_leaf(found | outcome.pairs), _of_leaf(pairs))}

    def _try(self, pair: Pair) -> tuple[_Outcome | None, bool]:
        """What one value gives alone, and whether it gives the same whatever else the image has."""
        outcome, bare = self._outcome(frozenset([pair]), frozenset()), self._outcome(frozenset(), frozenset())
        if outcome is None or bare is None:
            return None, False
        pushed = (atom for role, _ in outcome.pairs for atom in self.rules.pushes.get(role, ()))
        return outcome, outcome.atoms == bare.atoms and all(atom == ns.THING for atom in pushed)

    def _outcome(self, pairs: frozenset[Pair], atoms: frozenset[Atom]) -> _Outcome | None:
        if (pairs, atoms) not in self._outcomes:
            if len(self._outcomes) > _MOST_REMEMBERED:
                self._outcomes.clear()
            model = Model(self.rules, self._model, _LEAF)
            try:
                for atom in (ns.IMAGE, *atoms):
                    model.give(_LEAF, atom)
                for pair in pairs:
                    model.tell(_LEAF, *pair)
                found = (
                    (each[1:] if each[0] == _LEAF else (inverse(each[1]), each[0])) for each in model.settle().triples()
                )
                self._outcomes[pairs, atoms] = _Outcome(frozenset(found), frozenset(model.types[_LEAF]))
            except ReachesBaseError:
                self._outcomes[pairs, atoms] = None
        return self._outcomes[pairs, atoms]

    # Telling which leaves a change of the core concerns

    def fingerprints(self) -> dict[Term, int]:
        """Of all that a leaf can learn from each term that it has as a value."""
        rules, model = self.rules, self._model
        found = {}
        for term in model.types.keys() | rules.implies.keys() | self.images:
            if term[0] in "<_":
                chains = [
                    sorted(each for each in model.links.get((term, prop), ()) if each[0] != "?")
                    for prop in rules.roles.transitive
                ]
                above = reachable([term, *rules.same.get(term, ())], rules.implies)
                found[term] = _digest([sorted(model.types.get(term, ())), sorted(above), chains])
        return found

    def general_fingerprint(self, of_terms: dict[Term, int]) -> int:
        """Of the rules that can concern any leaf: all but those that put one named class under another."""
        rules = self.rules
        pushes = sorted(
            (role, atom, sorted(each)) for role, by_atom in rules.pushes.items() for atom, each in by_atom.items()
        )
        tables = [
            sorted((atom, sorted(each)) for atom, each in table.items())
            for table in (rules.joins, rules.somes, rules.values)
        ]
        implies = sorted((atom, sorted(each)) for atom, each in rules.implies.items() if atom[0] != "<")
        tests = sorted((prop, sorted(map(repr, each))) for prop, each in rules.tests.items() if each)
        # Witnesses have classes, and link to individuals, that no leaf names.
        unnamed = {
            ns.THING,
            *(atom for _, _, each in pushes for atom in each),
            *(atom for _, each in implies for atom in each),
        }
        unnamed.update(result for table in (rules.joins, rules.somes) for each in table.values() for _, result in each)
        stated = sorted(
            (of_terms.get(value, 0), value in rules.broad) for each in rules.values.values() for _, value in each
        )
        above = sorted((atom, sorted(reachable([atom], rules.implies))) for atom in unnamed)
        return _digest([pushes, tables, implies, tests, above, stated, rules.roles.above, rules.roles.transitive])


def _of_leaf(pairs: Iterable[Pair]) -> list[Triple]:
    return [(_LEAF, *pair) for pair in pairs]


def _unasserted(found: Iterable[Triple], asserted: Iterable[Triple]) -> Iterable[Triple]:
    """An inferred 5.0 beside an asserted 5 would count twice."""
    fresh = set(found).difference(asserted := list(asserted))
    if stated := {each[:2] for each in fresh if terms.is_literal(each[2])}:
        known = {
            (*each[:2], value_of(each[2])) for each in asserted if each[:2] in stated and terms.is_literal(each[2])
        }
        return [each for each in fresh if not terms.is_literal(each[2]) or (*each[:2], value_of(each[2])) not in known]
    return fresh


def _digest(content: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(content).encode(), digest_size=7).digest())
