"""Random small ontologies, as Turtle statements, from the constructs that inference covers."""

from ontology.namespaces import IMAGES


class RandomOntology:
    """All names carry `tag`, so that several can share a collection or a run of HermiT."""

    def __init__(self, random, tag, *, punning=False):
        self.random, self.punning = random, punning
        self.classes = [f":C{tag}_{n}" for n in range(6)]
        self.roles = [f":r{tag}_{n}" for n in range(3)]
        self.numbers = [f":d{tag}_{n}" for n in range(2)]
        self.things = [f":t{tag}_{n}" for n in range(3)]
        self.names = [f"i{tag}_{n}" for n in range(5)]
        self.images = [f"<{IMAGES}{name}>" for name in self.names]

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def declarations(self):
        kinds = zip(
            ("Class", "ObjectProperty", "DatatypeProperty", "NamedIndividual"),
            (self.classes, self.roles, self.numbers, self.things),
            strict=True,
        )
        return [f"{each} a owl:{kind} ." for kind, members in kinds for each in members]

    def role(self):
        return f"[ owl:inverseOf {self.pick(self.roles)} ]" if self.random.random() < 0.2 else self.pick(self.roles)

    def value(self):
        return self.pick(self.things + self.classes[:3] * self.punning)

    def bounds(self):
        facets = [f"[ xsd:min{self.pick(['In', 'Ex'])}clusive {self.random.integers(4)} ]"]
        facets += [f"[ xsd:max{self.pick(['In', 'Ex'])}clusive {self.random.integers(5, 9)} ]"]
        chosen = " ".join(self.pick([facets[:1], facets[1:], facets]))
        datatype = self.pick(["integer", "decimal"])
        return f"[ a rdfs:Datatype ; owl:onDatatype xsd:{datatype} ; owl:withRestrictions ( {chosen} ) ]"

    def expression(self, depth=2, side=None):
        """A union can only be a condition, and a universal restriction only a consequence."""
        kinds = ["named", "named", "some", "some", "value", "number", "equal", "and", *filter(None, [side])]
        kind = self.pick(kinds) if depth else "named"
        if kind == "named":
            return self.pick(self.classes)
        if kind in ("and", "or"):
            parts = f"{self.expression(depth - 1, side)} {self.expression(depth - 1, side)}"
            return f"[ a owl:Class ; owl:{'intersection' if kind == 'and' else 'union'}Of ( {parts} ) ]"
        if kind in ("some", "all"):
            rest = f"{self.role()} ; owl:{kind}ValuesFrom {self.expression(depth - 1, side)}"
        elif kind == "value":
            rest = f"{self.role()} ; owl:hasValue {self.value()}"
        elif kind == "number":
            rest = f"{self.pick(self.numbers)} ; owl:someValuesFrom {self.bounds()}"
        else:
            rest = f"{self.pick(self.numbers)} ; owl:hasValue {self.random.integers(8)}"
        return f"[ a owl:Restriction ; owl:onProperty {rest} ]"

    def axiom(self):
        named, (one, other) = self.pick(self.classes), self.random.choice(self.roles, 2, replace=False)
        return self.pick(
            [
                *[f"{named} owl:equivalentClass {self.expression()} ."] * 6,
                *[f"{named} rdfs:subClassOf {self.expression(side='all')} ."] * 3,
                f"{self.expression(side='or')} rdfs:subClassOf {named} .",
                f"{named} rdfs:subClassOf {self.pick(self.classes)} .",
                f"{one} rdfs:subPropertyOf {other} .",
                f"{one} owl:{self.pick(['equivalentProperty', 'inverseOf', 'inverseOf'])} {other} .",
                f"{one} a owl:{self.pick(['Transitive', 'Transitive', 'Symmetric'])}Property .",
                f"{one} rdfs:{self.pick(['domain', 'range'])} {named} .",
                self.pick(
                    [
                        f"{self.numbers[0]} rdfs:subPropertyOf {self.numbers[1]} .",
                        f"{self.numbers[1]} rdfs:domain {named} .",
                    ]
                ),
            ]
        )

    def fact(self):
        subject, anyone = self.pick(self.images * 2 + self.things), self.pick(self.images + self.things)
        return self.pick(
            [
                *[f"{subject} a {self.pick(self.classes)} ."] * 4,
                *[f"{subject} {self.pick(self.roles)} {self.value()} ."] * 6,
                *[f"{subject} {self.pick(self.roles)} {anyone} ."] * 2,
                *[f"{subject} {self.pick(self.numbers)} {self.random.integers(9)}{self.pick(['', '.5'])} ."] * 4,
                f"{subject} owl:sameAs {anyone} .",
            ]
        )
