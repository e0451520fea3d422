import re
from unittest.mock import patch

import pyoxigraph
from hypothesis import given
from hypothesis import strategies as st

from ontology import terms
from ontology.lexicon import Lexicon
from ontology.namespaces import PREFIXES

finite = st.floats(allow_nan=False, allow_infinity=False)


@given(st.text() | st.integers() | finite | st.booleans() | st.dates() | st.datetimes())
def test_python_values_come_back(value):
    back = terms.to_python(terms.from_python(value))
    assert (back, type(back)) == (value, type(value))


@given(finite)
def test_written_numbers_keep_their_value(value):
    assert terms.classify(terms.number(repr(value)))[1] == value


@given(st.text(min_size=1))
def test_any_words_give_a_term_that_sparql_can_write(words):
    lexicon = Lexicon((), PREFIXES, {})
    term = lexicon.new_term(words)
    (solution,) = pyoxigraph.Store().query(f"SELECT ({lexicon.compact(term)} AS ?t) {{}}", prefixes=PREFIXES)
    assert str(solution["t"]) == term


@given(st.from_regex(r"-?[0-9]{1,17}(\.[0-9]{1,16})?", fullmatch=True))
def test_short_numbers_are_read_as_by_the_general_rules(written):
    def readings():
        typed = [terms.typed(written, datatype) for datatype in ("integer", "decimal", "double")]
        return repr([terms.number(written), *map(terms.classify, typed), *map(terms.to_python, typed)])

    never = re.compile("(?!)")
    with patch.multiple(terms, _SHORT_NUMBER=never, _SHORT_NUMBER_TERM=never):
        general = readings()
    assert readings() == general
