"""What a form can offer for annotating: the properties, and the values that each has or could have."""

from dataclasses import dataclass

from ontolens.browsing.catalogue import facet_properties, property_label, spread_of
from ontolens.browsing.choices import key_of
from ontolens.browsing.specimens import specimen_property
from ontolens.cache.view import View
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology.terms import Term

MOST_OFFERS = 3000


@dataclass(frozen=True)
class Offer:
    label: str
    name: str
    term: str
    images: int
    """How many have the property."""
    is_class: bool
    """Whether its values recur enough for `suggest` to learn them."""
    values: dict[str, str]
    """A label for each key that `edit` takes: those in use, and then the other known terms that fit."""


def offers(view: View) -> list[Offer]:
    """The properties in use, and then the unused ones that take terms."""
    lexicon, used = view.lexicon, facet_properties(view)
    unused = sorted(set(filter(lexicon.takes_terms, lexicon.properties)) - set(used))
    no_classes = (ns.TYPE, specimen_property(view))
    return [_offer(view, each, each not in no_classes) for each in [*used, *unused] if not lexicon.is_computed(each)]


def _offer(view: View, prop: Term, may_be_class: bool) -> Offer:
    lexicon, spread, images = view.lexicon, spread_of(view, prop), view.holder_count(prop)
    commonest = spread.ids[(-spread.bins.totals).argsort(kind="stable")[: min(len(spread.ids), MOST_OFFERS)]]
    values = [each for each in view.reader.texts(commonest.tolist()).values() if each != ns.IMAGE]
    if lexicon.takes_terms(prop) and lexicon.range(prop):
        values += [each for each in lexicon.terms_for(prop) if lexicon.kinds(each)][:MOST_OFFERS]
    labels = {key_of(lexicon, each): as_cell(lexicon.plain(each)) for each in values}
    is_class = may_be_class and 2 <= len(spread.ids) <= images / 2
    return Offer(property_label(view, prop), lexicon.heading(prop), lexicon.compact(prop), images, is_class, labels)
