"""Reading one revision of a collection."""

from ontolens.storage.image_queries import ImageQueries
from ontolens.storage.triple_queries import TripleQueries


class Reader(TripleQueries, ImageQueries):
    """Every answer is from the same transaction."""
