"""Turning OWL and SKOS axioms into Horn rules.

An atom is a class, a class expression's node, `{term}` for being that very individual, or a helper.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from ontology import namespaces as ns
from ontology import terms
from ontology.hierarchy import BROADER, NARROWER, reachable
from ontology.reasoning import data_ranges
from ontology.reasoning.data_ranges import ANY_LITERAL, DataRange, Span, UnsupportedError, is_data_range
from ontology.reasoning.roles import Role, Roles, can_be_inferred, inverse
from ontology.reasoning.schema import Schema, is_built_in, owl
from ontology.terms import Term

Atom = str

_AT_LEAST = ("minCardinality", "minQualifiedCardinality")
_EXACTLY = ("cardinality", "qualifiedCardinality")
_NOT_HORN = ("complementOf", "hasSelf", "maxCardinality", "maxQualifiedCardinality", *_EXACTLY)
_EXPRESSIONS = tuple(map(owl, ("onProperty", "intersectionOf", "unionOf", "oneOf", "complementOf")))


def nominal(term: Term) -> Atom:
    return f"{{{term}}}"


class Rules:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.roles = Roles(schema)
        self.implies: dict[Atom, set[Atom]] = defaultdict(set)
        self.joins: dict[Atom, set[tuple[tuple[Atom, ...], Atom]]] = defaultdict(set)
        """Under each of several atoms: all of them, and what they imply together."""
        self.pushes: dict[Role, dict[Atom, set[Atom]]] = defaultdict(lambda: defaultdict(set))
        """What an individual's atom makes of everything that it has as a value of the role."""
        self.somes: dict[Atom, set[tuple[Role, Atom]]] = defaultdict(set)
        self.values: dict[Atom, set[tuple[Role, Term]]] = defaultdict(set)
        self.tests: dict[Term, list[tuple[DataRange, Atom]]] = defaultdict(list)
        """What a literal value of the property makes of its subject."""
        self.nominals: set[Term] = set()
        self.same: dict[Term, set[Term]] = {}
        self.broad: set[Term] = set()
        """The terms that have others under them."""
        self.measurements = {prop for prop, parent in schema.pairs(ns.SUBPROPERTY_OF) if parent == ns.MEASUREMENT}
        self.left_out: set[tuple[Term, str]] = set()
        """The term whose axiom is not fully used, and why."""
        self._some_literals: list[tuple[Atom, Term, DataRange]] = []
        self._pending: list[tuple[Term, bool, Term]] = []
        self._ancestors: dict[Term, frozenset[Term]] = {}

        self._read_classes()
        self._read_properties()
        self._read_expressions()
        self._follow_literals()
        self._follow_chains()
        self.pushes_from: dict[Atom, list[tuple[Role, set[Atom]]]] = defaultdict(list)
        for role, by_atom in self.pushes.items():
            for atom, results in by_atom.items():
                self.pushes_from[atom].append((role, results))

    def ancestors(self, term: Term) -> frozenset[Term]:
        """The further values that whatever has this value has too."""
        if term not in self._ancestors:
            above = reachable([term, *self.same.get(term, ())], self.implies)
            self._ancestors[term] = frozenset(each for each in above if each[0] == "<" and not is_built_in(each)) - {
                term
            }
        return self._ancestors[term]

    # Axioms

    def _read_classes(self) -> None:
        schema, links = self._schema, defaultdict[Term, set[Term]](set)
        for one, other in schema.pairs(ns.SAME_AS):
            if not terms.is_literal(other):
                links[one].add(other)
                links[other].add(one)
        for term in links:
            if term not in self.same:
                self.same |= dict.fromkeys(members := reachable([term], links), members)
        equal = [
            *schema.pairs(owl("equivalentClass"), f"<{ns.SKOS}exactMatch>"),
            *((one, each) for one in links for each in links[one]),
        ]
        below = [*schema.pairs(ns.SUBCLASS_OF, *BROADER), *(pair[::-1] for pair in schema.pairs(*NARROWER))]
        for whole, parts in schema.pairs(owl("disjointUnionOf")):
            below += [(part, whole) for part in schema.items(parts)]
        self.broad = {parent for child, parent in below if child[0] == "<"}
        for child, parent in (*below, *equal, *(pair[::-1] for pair in equal)):
            if not any(terms.is_literal(each) or is_data_range(schema, each) for each in (child, parent)):
                self.implies[child].add(parent)
                owner = child if child[0] == "<" else parent
                self._pending += [(child, True, owner), (parent, False, owner)]
        in_use = {value for facts in schema.by_subject.values() for values in facts.values() for value in values}
        for node in {subject for subject, _ in schema.pairs(*_EXPRESSIONS) if not is_data_range(schema, subject)}:
            if node[0] == "<":  # A named class that is an expression itself.
                self._pending += [(node, True, node), (node, False, node)]
            elif node not in in_use and not schema.one(node, ns.SUBCLASS_OF, owl("disjointWith")):
                self._pending.append((node, False, node))  # It can only be the type of an image.
        self._pending += [(value, False, subject) for subject, value in schema.pairs(ns.TYPE) if value[0] == "_"]

    def _read_properties(self) -> None:
        for node, domain in self._schema.pairs(ns.DOMAIN):
            self.pushes[inverse(role := self.roles.of(node))][ns.THING].add(domain)
            self.tests[role].append((ANY_LITERAL, domain))
            self._pending.append((domain, False, node))
        for node, range_ in self._schema.pairs(ns.RANGE):
            if not is_data_range(self._schema, range_):
                self.pushes[self.roles.of(node)][ns.THING].add(range_)
                self._pending.append((range_, False, node))

    # Class expressions. One that is a condition needs rules that recognise it, and any other needs its consequences.

    def _read_expressions(self) -> None:
        done = set()
        while self._pending:
            node, is_condition, owner = self._pending.pop()
            if (node, is_condition) not in done and self._schema.one(node, *_EXPRESSIONS):
                done.add((node, is_condition))
                try:
                    parts = self._recognise(node) if is_condition else self._apply(node)
                    self._pending += [(part, is_condition, owner) for part in parts]
                    for name in filter(lambda name: self._schema.one(node, owl(name)), _NOT_HORN):
                        raise UnsupportedError(f"owl:{name}")
                except UnsupportedError as error:
                    self.left_out.add((owner, str(error)))

    def _listed(self, node: Term, name: str) -> list[Term]:
        return self._schema.items(self._schema.one(node, owl(name)))

    def _recognise(self, node: Term) -> list[Term]:
        """Gives the expressions within it."""
        if parts := self._listed(node, "intersectionOf"):
            for part in parts:
                self.joins[part].add((tuple(parts), node))
            return parts
        parts, members = self._listed(node, "unionOf"), self._listed(node, "oneOf")
        self.nominals.update(members)
        for atom in (*parts, *map(nominal, members)):
            self.implies[atom].add(node)
        if not (prop := self._schema.one(node, owl("onProperty"))):
            return parts
        role, (count, filler) = self.roles.of(prop), self._some(node, _AT_LEAST)
        if value := self._schema.one(node, owl("hasValue")):
            if terms.is_literal(value):
                self.tests[role].append(((Span(listed=(value,)),), node))
            else:
                self.nominals.add(value)
                self.pushes[inverse(role)][nominal(value)].add(node)
        elif self._schema.one(node, owl("allValuesFrom")):
            raise UnsupportedError("owl:allValuesFrom as a condition")
        elif count == 0:
            self.implies[ns.THING].add(node)
        elif count and count > 1:
            raise UnsupportedError("a minimum cardinality above 1")
        elif count and is_data_range(self._schema, filler):
            self.tests[role].append((data_ranges.data_range(self._schema, filler), node))
        elif count:
            self.pushes[inverse(role)][filler].add(node)
            self.tests[role] += [(ANY_LITERAL, node)] * (filler == ns.THING)
            return [filler]
        return []

    def _apply(self, node: Term) -> list[Term]:
        """Gives the expressions within it."""
        if parts := self._listed(node, "intersectionOf"):
            self.implies[node].update(parts)
            return parts
        if not (prop := self._schema.one(node, owl("onProperty"))):
            if self._listed(node, "unionOf") or self._listed(node, "oneOf"):
                raise UnsupportedError("reasoning by cases over owl:unionOf or owl:oneOf")
            return []
        role, (count, filler) = self.roles.of(prop), self._some(node, (*_AT_LEAST, *_EXACTLY))
        if (value := self._schema.one(node, owl("hasValue"))) and can_be_inferred(role):
            self.values[node].add((role, value))
            self.nominals.update([] if terms.is_literal(value) else [value])
        elif only := self._schema.one(node, owl("allValuesFrom")):
            if is_data_range(self._schema, only):
                raise UnsupportedError("owl:allValuesFrom of a data range")
            self.pushes[role][node].add(only)
            return [only]
        elif count and is_data_range(self._schema, filler):
            self._some_literals.append((node, role, data_ranges.data_range(self._schema, filler)))
        elif count:
            self.somes[node].add((role, filler))
            return [filler]
        return []

    def _some(self, node: Term, counts: Iterable[str]) -> tuple[int | None, Term]:
        """How many values a restriction asks for, if it asks, and of what."""
        if filler := self._schema.one(node, owl("someValuesFrom")):
            return 1, filler
        count = terms.lexical(self._schema.one(node, *map(owl, counts)) or '""')
        filler = self._schema.one(node, owl("onClass"), owl("onDataRange")) or ns.THING
        return int(count[:9]) if count.isdecimal() else None, filler

    # Rules that stand for several steps

    def declared_range(self, prop: Term) -> DataRange:
        """The literals that a property may have."""
        nodes = (node for each in self.roles.including(prop) for node in self._schema.all(each, ns.RANGE))
        try:
            ranges = (data_ranges.data_range(self._schema, each) for each in nodes if is_data_range(self._schema, each))
            return reduce(data_ranges.intersection, ranges, ANY_LITERAL)
        except UnsupportedError as error:
            self.left_out.add((prop, str(error)))
            return ANY_LITERAL

    def _follow_literals(self) -> None:
        """Whatever has some score over 1100 has some score over 1000."""
        for atom, prop, known in self._some_literals:
            known = tuple(span & each for span in known for each in self.declared_range(prop))
            tests = (test for each in self.roles.including(prop) for test in self.tests.get(each, ()))
            self.implies[atom].update(result for wanted, result in tests if data_ranges.within(known, wanted))

    def _follow_chains(self) -> None:
        """A push along a role goes on along its transitive parts, even through individuals that have no name."""
        chains = [each for prop in self.roles.transitive for each in (prop, inverse(prop))]
        pushes = [(role, atom, set(results)) for role, each in self.pushes.items() for atom, results in each.items()]
        for role, atom, results in pushes:
            for chain in chains if atom != ns.THING else ():
                if self.roles.includes(role, chain):
                    carried = f"~{chain} {role} {atom}"
                    self.pushes[chain][atom].add(carried)
                    self.pushes[chain][carried].add(carried)
                    self.implies[carried] |= results
