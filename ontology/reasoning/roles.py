"""Properties and their inverses, and how they include one another."""

from collections import defaultdict

from ontology import namespaces as ns
from ontology.hierarchy import reachable
from ontology.reasoning.schema import Schema, is_about_terms, owl
from ontology.terms import Term

Role = str  # A property, or "^" and a property for its inverse.


def inverse(role: Role) -> Role:
    return role[1:] if role[0] == "^" else f"^{role}"


def can_be_inferred(role: Role) -> bool:
    """Only `add` sets a name or a path, and ol:measurement only groups properties."""
    prop = role.removeprefix("^")
    return prop[0] == "<" and not is_about_terms(prop) and prop not in (*ns.SET_BY_ADD, ns.MEASUREMENT)


class Roles:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        parents: dict[Role, set[Role]] = defaultdict(set)
        declared = set(schema.instances(ns.PROPERTY, ns.OBJECT_PROPERTY, ns.DATATYPE_PROPERTY))
        equal = [
            *schema.pairs(owl("equivalentProperty")),
            *(each for each in schema.pairs(ns.SAME_AS) if declared & set(each)),
        ]
        both_ways = [(self.of(one), self.of(other)) for one, other in equal]
        both_ways += [(one, inverse(self.of(other))) for one, other in schema.pairs(owl("inverseOf")) if one[0] == "<"]
        both_ways += [(self.of(each), inverse(self.of(each))) for each in schema.instances(owl("SymmetricProperty"))]
        one_way = [(self.of(one), self.of(other)) for one, other in schema.pairs(ns.SUBPROPERTY_OF)]
        for child, parent in (*one_way, *both_ways, *(pair[::-1] for pair in both_ways)):
            if can_be_inferred(parent):
                parents[child].add(parent)
                parents[inverse(child)].add(inverse(parent))
        self.above = {role: sorted(reachable([role], parents) - {role}) for role in sorted(parents)}

        self.transitive: list[Term] = []
        """One of each set of equivalent and inverse ones: "partOf" before "hasPart", as images are mostly parts."""
        transitive = {self.of(each).removeprefix("^") for each in schema.instances(owl("TransitiveProperty"))}
        for prop in sorted(transitive, reverse=True):
            twins = (each for known in self.transitive for each in (known, inverse(known)))
            has_twin = any(self.includes(prop, each) and self.includes(each, prop) for each in twins)
            if can_be_inferred(prop) and not has_twin:
                self.transitive.append(prop)

    def of(self, node: Term) -> Role:
        """A blank node stands for the inverse of a property."""
        return inverse(prop) if node[0] == "_" and (prop := self._schema.one(node, owl("inverseOf"))) else node

    def including(self, role: Role) -> list[Role]:
        """The role, and those above it."""
        return [role, *self.above.get(role, ())]

    def includes(self, outer: Role, inner: Role) -> bool:
        return outer in self.including(inner)
