"""The `sparql` operation."""

from ontolens.searching.asking import Asker
from ontolens.searching.filtering import unknown_terms
from ontology.sparql.query import Query
from ontology.sparql.results import Results


def run_query(asker: Asker, text: str, base: str | None) -> Results:
    lexicon = asker.view.lexicon
    query = Query(text, lexicon.prefixes, base)
    query = query.renaming(query.renames(lexicon.meant))
    query.check_bound(asker.bound.keys())
    results = asker.results(query)
    results.notes = unknown_terms(asker.view, query, asker.bound) + asker.ruler.notes
    return results
