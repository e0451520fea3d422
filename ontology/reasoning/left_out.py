"""The axioms that could entail something, and that inference does not use."""

from ontology import namespaces as ns
from ontology.hierarchy import BROADER, NARROWER
from ontology.reasoning.rules import Rules
from ontology.reasoning.schema import Schema, owl
from ontology.terms import Term

_PREDICATES = ("propertyChainAxiom", "hasKey", "propertyDisjointWith", "disjointUnionOf")
_TYPES = (
    *("InverseFunctionalProperty", "ReflexiveProperty", "IrreflexiveProperty", "AsymmetricProperty"),
    *("AllDisjointProperties", "NegativePropertyAssertion"),
)


def left_out(schema: Schema, rules: Rules) -> set[tuple[Term, str]]:
    """Each term with the construct. The vocabulary's own functional properties are checked, which is their purpose."""
    found = set(rules.left_out)
    found |= {(term, f"owl:{name}") for name in _PREDICATES for term, _ in schema.pairs(owl(name))}
    found |= {(term, f"owl:{name}") for name in _TYPES for term in schema.instances(owl(name))}
    found |= {(term, "a SWRL rule") for term in schema.instances("<http://www.w3.org/2003/11/swrl#Imp>")}
    functional = (each for each in schema.instances(owl("FunctionalProperty")) if not each.startswith(ns.OL, 1))
    found |= {(term, "merging the values of an owl:FunctionalProperty") for term in functional}
    structural = (ns.TYPE, ns.SUBCLASS_OF, ns.SAME_AS, *BROADER, *NARROWER)
    below = (
        term for term, parent in schema.pairs(ns.SUBPROPERTY_OF) if parent in structural and term not in structural
    )
    return found | {(term, "a subproperty of a built-in property") for term in below}
