"""What is made of a query's results. A server runs these in the query's own process, so the imports are few."""

import io
from typing import NamedTuple

from ontology import terms
from ontology.sparql.results import Results
from ontology.terms import Term

MOST_SHOWN_ROWS = 500
_MOST_SHOWN_CELLS = 10_000


class Beginning(NamedTuple):
    variables: list[str]
    rows: list[list[Term | None]]
    total: int


def written(format: str, results: Results) -> str:
    """In any format of `Results.serialize`, or as CSV in which no text can run as a formula."""
    if format != "csv":
        return results.serialize(format)
    from ontolens.tables.writing import write_csv

    output = io.StringIO()
    write_csv([results.variables, *([term and terms.lexical(term) for term in row] for row in results.terms)], output)
    return output.getvalue()


def encoded(format: str, results: Results) -> bytes:
    return written(format, results).encode()


def beginning(results: Results) -> Beginning:
    """As many rows as a page can draw."""
    most = min(MOST_SHOWN_ROWS, 1 + _MOST_SHOWN_CELLS // (1 + len(results.variables)))
    return Beginning(results.variables, results.terms[:most], len(results))
