from typing import TypedDict


class FacetOptions(TypedDict):
    pass


Facets = facets = None
