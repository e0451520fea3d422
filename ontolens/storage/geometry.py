"""An image's place as triples: numbers for the filter columns, and GeoSPARQL.

Each geometry is a node of its own, as GeoSPARQL demands. Unlike other resources, these nodes are neither reasoned about
nor held in memory, since there are two for each chip.
"""

from collections.abc import Iterable, Iterator

from ontolens.storage.windows import Place, Point
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term, Triple


def is_geometry(term: Term) -> bool:
    return term.startswith(ns.GEOMETRIES, 1)


def geometry_nodes(image: Term) -> tuple[Term, Term]:
    """Those of an image's footprint and of its centre."""
    name = image.removeprefix(f"<{ns.IMAGES}")
    return f"<{ns.GEOMETRIES}footprint/{name}", f"<{ns.GEOMETRIES}centre/{name}"


def place_triples(image: Term, place: Place) -> Iterator[Triple]:
    values = (*(place.centre or (None, None)), *(place.lonlat or (None, None)), place.crs, place.range)
    for prop, value in zip(ns.POSITION, values, strict=True):
        if value is not None:
            yield image, prop, terms.from_python(value)
    if place.lonlat and place.footprint:
        footprint, centre = geometry_nodes(image)
        yield image, ns.HAS_GEOMETRY, footprint
        yield image, ns.HAS_CENTROID, centre
        yield footprint, ns.AS_WKT, f'"POLYGON(({_listed([*place.footprint, place.footprint[0]])}))"^^{ns.WKT_LITERAL}'
        yield centre, ns.AS_WKT, f'"POINT({_listed([place.lonlat])})"^^{ns.WKT_LITERAL}'


def _listed(points: Iterable[Point]) -> str:
    return ", ".join(f"{longitude!r} {latitude!r}" for longitude, latitude in points)
