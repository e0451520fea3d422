"""Finding the property that tells which images show one specimen."""

import re

from ontolens.cache.view import View
from ontology.terms import Term

_USUAL_NAMES = re.compile("specimen|individual|voucher|catalog(ue)?.?n|occurrence.?id", re.IGNORECASE)
_MOST_IMAGES = 20  # Of a specimen, on average. A column such as "specimen type" has more to a value.


def specimen_property(view: View) -> Term | None:
    """None also if no specimen has several images."""
    for prop in sorted(view.predicates):
        if _USUAL_NAMES.search(view.lexicon.heading(prop)) and (images := view.holder_count(prop)):
            specimens = view.column(prop).distinct_count
            if 1 < specimens < images <= _MOST_IMAGES * specimens:
                return prop
    return None
