"""Applying the rules to facts until nothing more follows."""

from collections import defaultdict
from collections.abc import Iterator

from ontology import namespaces as ns
from ontology import terms
from ontology.errors import OntologyError
from ontology.reasoning import data_ranges
from ontology.reasoning.roles import Role, can_be_inferred, inverse
from ontology.reasoning.rules import Atom, Rules, nominal
from ontology.reasoning.schema import is_about_terms, is_built_in
from ontology.terms import Term, Triple

MOST_LINKS = 2_000_000
MOST_WITNESSES = 50_000

Node = str  # A term, or "?" and a number for a witness: an individual that must exist, but has no name.
_Links = dict[tuple[Node, Role], set[Node]]


class ReachesBaseError(Exception):
    """The facts say something new of what the base model holds, or of other images."""


class Model:
    """With a `base`, this holds one more individual, and leaves the base as it is.

    A witness is shared by all that need one with the same atoms, so it takes nothing else from any of them.
    """

    def __init__(self, rules: Rules, base: "Model | None" = None, newcomer: Term = "") -> None:
        self._rules, self._base = rules, base
        self.types: dict[Node, set[Atom]] = {}
        self.links: _Links = defaultdict(set)
        self.literals: set[Triple] = set()
        self._inherited: set[Triple] = set()
        self._steps: _Links = defaultdict(set)  # The links of a transitive property that are not made of others.
        self._link_count = 0
        self._witnesses: dict[frozenset[Atom], Node] = {}
        self._wanted: dict[Node, set[tuple[Role, Atom]]] = defaultdict(set)
        self._served: _Links = defaultdict(set)  # From a witness or an inherited value back to those that have it.
        self._new_types: list[tuple[Node, Atom]] = []
        self._new_links: list[tuple[Node, Term, Node, bool]] = []
        self._unserved: set[Node] = set()
        if base:
            self._start(newcomer)
        else:
            self._anything = self._witness(frozenset())
            for term in sorted(rules.nominals | rules.same.keys()):
                self._types_of(term)

    def tell(self, subject: Term, predicate: Term, value: Term) -> None:
        if predicate == ns.TYPE:
            if not is_built_in(value) or value in (ns.THING, ns.NOTHING, ns.NAMED_INDIVIDUAL):
                self.give(subject, value)
        elif not is_about_terms(predicate):
            (self._give_literal if terms.is_literal(value) else self._link)(subject, predicate, value)

    def settle(self) -> "Model":
        while self._new_types or self._new_links or self._unserved:
            while self._new_types or self._new_links:
                if self._new_types:
                    self._follow_type(*self._new_types.pop())
                else:
                    self._follow_link(*self._new_links.pop())
            unserved, self._unserved = self._unserved, set()
            for node in unserved:
                self._serve(node)
        return self

    def triples(self) -> Iterator[Triple]:
        """What holds of the named individuals. Given literals are left out."""
        for node, atoms in self.types.items():
            if node[0] != "?":
                shown = (each for each in atoms if each[0] == "<" and (each == ns.NOTHING or not is_built_in(each)))
                yield from ((node, ns.TYPE, each) for each in shown if each != ns.IMAGE)  # Only `add` makes one.
                yield from ((node, ns.SAME_AS, each) for each in self._rules.same.get(node, ()) if each != node)
        for (node, role), targets in self.links.items():
            if node[0] != "?" and role[0] == "<":
                yield from ((node, role, each) for each in targets if each[0] != "?")
        yield from (each for each in self.literals | self._inherited if each[0][0] != "?")

    # Types

    def _start(self, node: Node) -> None:
        self.types[node] = set()
        self.give(node, ns.THING)
        if node in self._rules.nominals:
            self.give(node, nominal(node))

    def _types_of(self, node: Node) -> set[Atom]:
        if node not in self.types:
            if self._base:
                return self._base.types.get(node) or self._base.types[self._base._anything]
            self._start(node)
        return self.types[node]

    def give(self, node: Node, atom: Atom) -> None:
        if atom not in (known := self._types_of(node)):
            if node not in self.types:
                raise ReachesBaseError
            known.add(atom)
            self._new_types.append((node, atom))

    def _follow_type(self, node: Node, atom: Atom) -> None:
        rules, known = self._rules, self.types[node]
        for result in rules.implies.get(atom, ()):
            self.give(node, result)
        for parts, result in rules.joins.get(atom, ()):
            if known.issuperset(parts):
                self.give(node, result)
        for role, results in rules.pushes_from.get(atom, ()):
            for target in (*self.links.get((node, role), ()), *self._served.get((node, role), ())):
                for result in results:
                    self.give(target, result)
        for role, value in rules.values.get(atom, ()):
            if terms.is_literal(value):
                self.literals.add((node, role, value))
                self._give_literal(node, role, value)
            elif value in rules.broad and role[0] == "<":
                self._inherit(node, role, value)
            else:
                self._link(node, role, value)
        for twin in rules.same.get(node, ()):
            self.give(twin, atom)
        if somes := rules.somes.get(atom):
            self._wanted[node] |= somes
        if node in self._wanted:
            self._unserved.add(node)

    def _give_literal(self, node: Node, prop: Term, literal: Term) -> None:
        props = self._rules.roles.including(prop)
        self._types_of(node)
        for atom in atoms_from(self._rules, prop, literal):
            self.give(node, atom)
        is_own = not can_be_inferred(prop) or prop in self._rules.measurements  # It is of this very picture.
        for twin in [node] if is_own else self._rules.same.get(node, [node]):
            copied = props if twin != node else props[1:]
            self.literals.update((twin, each, literal) for each in copied if each[0] == "<")

    # Links

    def _link(self, node: Node, role: Role, target: Node, is_step: bool = True) -> None:
        if role[0] == "^":
            node, role, target = target, role[1:], node
        if target in self.links.get((node, role), ()):
            return
        if self._base and node not in self.types:
            if target in self._base.links.get((node, role), ()):
                return
            if target not in self.types or role in self._rules.roles.transitive:  # It could join two images.
                raise ReachesBaseError
        self._link_count += 1
        if self._link_count > MOST_LINKS:
            raise OntologyError(
                f"Inference would make over {MOST_LINKS:,} links, which is the limit."
                " A transitive property on a long chain, or owl:sameAs on a large set, can do that."
            )
        self.links[node, role].add(target)
        self.links[target, f"^{role}"].add(node)
        self._new_links.append((node, role, target, is_step))

    def _follow_link(self, node: Node, prop: Term, target: Node, is_step: bool) -> None:
        rules = self._rules
        for role in rules.roles.above.get(prop, ()):
            self._link(node, role, target)
        for one, role, other in ((node, prop, target), (target, inverse(prop), node)):
            for result in self._pushed(one, [role]):
                self.give(other, result)
        for twin in rules.same.get(target, ()):
            self._link(node, prop, twin)
        for twin in rules.same.get(node, ()):
            self._link(twin, prop, target)
        self._take_as_class(node, prop, target)
        if prop in rules.roles.transitive:
            for beyond in (self._steps if target in self.types or not self._base else self._base._steps).get(
                (target, prop), ()
            ):
                self._link(node, prop, beyond, is_step=False)
            if is_step:
                self._steps[node, prop].add(target)
                for before in list(self.links.get((node, inverse(prop)), ())):
                    self._link(before, prop, target, is_step=False)

    def _take_as_class(self, node: Node, prop: Term, target: Node) -> None:
        """To have fine ripples as a value is to have some fine ripples, and to have ripples as a value."""
        rules = self._rules
        if target in rules.pushes.get(inverse(prop), ()) or (target in rules.implies and is_tested(rules, prop)):
            self._wanted[node].add((prop, target))
            self._unserved.add(node)
        for ancestor in rules.ancestors(target):
            self._inherit(node, prop, ancestor)

    def _inherit(self, node: Node, prop: Term, target: Term) -> None:
        """Such a value tells about the node, but learns nothing: one muddy chip does not make all sediment mud."""
        for role in self._rules.roles.including(prop):
            if role[0] == "<" and (node, role, target) not in self._inherited:
                self._inherited.add((node, role, target))
                self._served[target, inverse(role)].add(node)
                for result in self._pushed(target, [inverse(role)]):
                    self.give(node, result)
                self._take_as_class(node, role, target)

    def _pushed(self, node: Node, roles: list[Role]) -> set[Atom]:
        known, found = self._types_of(node), set[Atom]()
        for by_atom in filter(None, map(self._rules.pushes.get, roles)):
            found.update(*(by_atom[atom] for atom in by_atom.keys() & known))
        return found

    # Witnesses

    def _serve(self, node: Node) -> None:
        for role, filler in list(self._wanted[node]):
            roles = self._rules.roles.including(role)
            witness, backwards = (
                self._witness(frozenset({filler} | self._pushed(node, roles))),
                list(map(inverse, roles)),
            )
            for each in backwards:
                self._served[witness, each].add(node)
            for result in self._pushed(witness, backwards):
                self.give(node, result)

    def _witness(self, atoms: frozenset[Atom]) -> Node:
        if atoms not in self._witnesses:
            if len(self._witnesses) == MOST_WITNESSES:
                raise OntologyError(
                    f"Inference would need over {MOST_WITNESSES:,} unnamed individuals, which is the limit."
                )
            node = self._witnesses[atoms] = f"?{'+' * bool(self._base)}{len(self._witnesses)}"
            self._start(node)
            for atom in atoms:
                self.give(node, atom)
        return self._witnesses[atoms]


def atoms_from(rules: Rules, prop: Term, literal: Term) -> list[Atom]:
    tests = (test for each in rules.roles.including(prop) for test in rules.tests.get(each, ()))
    return [atom for wanted, atom in tests if data_ranges.holds(wanted, literal)]


def is_tested(rules: Rules, prop: Term) -> bool:
    """Whether anything depends on the class of the property's values."""
    return any(atom != ns.THING for atom in rules.pushes.get(inverse(prop), ()))
