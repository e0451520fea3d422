"""What `explain` adds to a search's results."""

from dataclasses import dataclass, field

from ontology.terms import Value


@dataclass(frozen=True)
class ConditionCount:
    """The counts take in the query's own image, which the candidates do not."""

    condition: str
    alone: int
    cumulative: int
    """How many images pass this condition and all before it."""


@dataclass(frozen=True)
class Origin:
    source: str
    """A file, or else a kind of source such as "edits" or "metrics"."""
    row: int | None


@dataclass(frozen=True)
class Fact:
    property: str
    """Or a variable, for a value that the query computed."""
    value: Value
    subject: str | None = None
    """What has the value, if not the hit."""
    sources: list[Origin] = field(default_factory=list)
    inferred: bool = False
    because: "list[Fact]" = field(default_factory=list)
    """The hit's asserted values that an inferred one follows from. Empty if it follows from other resources'."""


@dataclass(frozen=True)
class Reason:
    condition: str
    facts: list[Fact]
    """Empty where the condition asks that something be absent."""
