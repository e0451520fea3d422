"""The error that this package raises for bad input."""


class OntologyError(ValueError):
    """Bad RDF, SPARQL or vocabulary. The message names the cause and, where there is one, the fix."""
