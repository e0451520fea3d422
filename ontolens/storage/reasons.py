"""Why an inferred triple holds."""

from ontolens.storage.inferring import current_core
from ontolens.storage.reader import Reader
from ontology.reasoning.core import Joins
from ontology.terms import Term


def because(reader: Reader, image: int, predicate: Term, value: Term) -> list[tuple[Term, Term]]:
    """Some of the image's asserted values from which this one follows, with none to spare. Empty if others' count."""
    core = current_core(reader)

    def suffices(pairs: list[tuple[Term, Term]]) -> bool:
        found = core.conclude(pairs)
        return not isinstance(found, Joins) and (predicate, value) in found

    needed = [each[1:] for each in reader.triples([image], inferred=False)]
    needed = [pair for pair in needed if not isinstance(core.conclude([pair]), Joins)]
    if not suffices(needed):
        return []
    for pair in list(needed):
        if suffices(fewer := [each for each in needed if each != pair]):
            needed = fewer
    return needed
