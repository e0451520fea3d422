"""Random filters, over the properties and values that the oracle tests give to images."""

from itertools import count

from hypothesis import strategies as st

from ontology.namespaces import OWN

TERMS = ["ol:Ripples", "ol:FineRipples", "ol:Coral", "ol:HardBottom", "ol:Sand", "ol:Silt", "ol:Sediment"]
LITERALS = ["0", "1", "2", "-1", "1.0", "1.5", "1.50", "-1.5", "0.1", "1e0", "1.5e0", "0.1e0", "0e0", "-0e0"]
LITERALS += ["true", "false", '"deep"', "'Deep'", '"1"', '""', '"a\tb"', "9007199254740993", "0.10000000000000001"]
# Only RDF files can give these.
RARE_LITERALS = ['"deep"@en', '"01"^^xsd:integer', '"1"^^xsd:int', '"0.1"^^xsd:float', '"NaN"^^xsd:double']
RARE_LITERALS += ['"2024-05-31"^^xsd:date', '"x"^^xsd:integer', '"1"^^xsd:boolean', '"INF"^^xsd:double']
PARAMETERS = {"low": 1, "half": 1.5, "word": "deep"}

_FUNCTIONS = ["(ABS({}) = 1)", "isIRI({})", "REGEX(STR({}), '[.]5$|ee')", "(STRLEN(STR({})) < 3)", "(!isNumeric({}))"]
_FUNCTIONS += ["(DATATYPE({}) = xsd:integer)", "(?low + {} > 2)", "({})", "(LANG({}) = 'en' || BOUND(?v0))"]
_ABOUT = ["{} rdfs:subClassOf ol:Ripples .", "{} rdfs:subClassOf* ol:Sediment .", "{} rdfs:subClassOf {} ."]
_ABOUT += ["{0} rdfs:label {1} FILTER(CONTAINS({1}, 'i'))", "{0} rdfs:label {1} . FILTER({1} = 'Sand')"]
_ABOUT += ["{1} rdfs:subClassOf {0} ; a owl:Class .", "FILTER(NOT EXISTS {{ {0} rdfs:subClassOf {1} }})"]

_predicates = st.sampled_from(
    ["ol:bottomType", ":depth", ":depth", ":mixed", ":mixed", "a", ":unused", f"<{OWN}mixed>"]
)


def _constants(predicate):
    literals = LITERALS + [f"?{name}" for name in PARAMETERS]
    likely = {"ol:bottomType": TERMS, "a": ["ol:Image", *TERMS[:2]], ":depth": LITERALS[:12]}.get(predicate, literals)
    if predicate == ":mixed":
        likely = likely + ["true", "false"] * 3
    return st.one_of(*[st.sampled_from(likely)] * 4, st.sampled_from(literals + TERMS + RARE_LITERALS))


def _expressions(variable, constants):
    operators = st.sampled_from(["=", "!=", "<", "<=", ">", ">="])
    lists = st.lists(constants, min_size=1, max_size=3).map(", ".join)
    simple = st.one_of(
        st.builds(lambda op, value: f"{variable} {op} {value}", operators, constants),
        st.builds(lambda op, value: f"{value} {op} {variable}", operators, constants),
        st.builds(lambda op, values: f"{variable} {op} ({values})", st.sampled_from(["IN", "NOT IN"]), lists),
    )
    return st.recursive(
        simple,
        lambda inner: (
            st.builds("({} {} {})".format, inner, st.sampled_from(["&&", "||"]), inner) | inner.map("!({})".format)
        ),
        max_leaves=3,
    )


@st.composite
def _groups(draw, depth, fresh):
    parts = []
    for position in range(draw(st.integers(1, 2 if depth else 3))):
        kinds = ["constant", "filter", "filter", "values", "any", "lists", "two filters", "early filter"]
        kinds += ["function", "about the value", "path"]
        if depth < 2:
            kinds += ["union", "union", "group"] + ["minus", "not exists", "exists", "optional"] * (
                position or draw(st.booleans())
            )
        kind, predicate = draw(st.sampled_from(kinds)), draw(_predicates)
        # Now and then a variable is used twice, which makes a join.
        variable, constants = f"?v{next(fresh) if draw(st.integers(0, 12)) < 12 else 0}", _constants(predicate)
        pattern, inner = f"?image {predicate} {variable} .", _groups(depth + 1, fresh)
        if kind == "constant":
            parts.append(f"?image {predicate} {draw(constants)} .")
        elif kind == "filter":
            parts.append(f"{pattern} FILTER({draw(_expressions(variable, constants))})")
        elif kind == "values":
            parts.append(f"VALUES {variable} {{ {' '.join(draw(st.lists(constants, max_size=3)))} }} {pattern}")
        elif kind == "any":
            parts.append(pattern)
        elif kind == "lists":
            verb = draw(_predicates)
            ending = draw(st.sampled_from([".", "; ."]))
            parts.append(f"$image {verb} {draw(_constants(verb))} ; {predicate} {draw(constants)}, {variable} {ending}")
        elif kind == "two filters":
            other = f"?v{next(fresh)}"
            tests = [draw(_expressions(variable, constants)), draw(_expressions(other, _constants(":depth")))]
            join = draw(st.sampled_from([" && ", " && ", ") FILTER(", " || "]))
            parts.append(f"{pattern} ?image :depth {other} FILTER({join.join(tests)})")
        elif kind == "early filter":
            parts.append(f"filter({draw(_expressions(variable, constants))}) {pattern}")
        elif kind == "function":
            parts.append(f"{pattern} FILTER {draw(st.sampled_from(_FUNCTIONS)).format(variable)}")
        elif kind == "about the value":
            about = draw(st.sampled_from(_ABOUT)).format(
                variable, f"?v{next(fresh) * draw(st.integers(0, 5).map(bool))}"
            )
            parts.append(draw(st.sampled_from([f"{pattern} {about}", f"{about} {pattern}"])))
        elif kind == "path":
            onward = draw(st.sampled_from(["rdfs:subClassOf*", "rdfs:subClassOf+", "rdfs:subClassOf?/rdfs:subClassOf"]))
            parts.append(f"?image {predicate}/{onward} {draw(constants)} .")
        elif kind == "group":
            parts.append(f"{{ {draw(inner)} }}")
        elif kind == "union":
            parts.append(" UNION ".join(f"{{ {draw(inner)} }}" for _ in range(draw(st.sampled_from([2, 2, 2, 3])))))
        else:
            keyword = f"filter {kind}" if "exists" in kind else kind
            parts.append(f"{keyword.upper()} {{ {draw(inner)} }}")
    return " ".join(parts)


@st.composite
def patterns(draw):
    return draw(_groups(0, count()))


@st.composite
def filters(draw):
    pattern = draw(patterns())
    head = draw(
        st.sampled_from([*["SELECT *"] * (pattern[0] in "?$V"), "SELECT DISTINCT ?image WHERE", "SELECT ?image"])
    )
    return draw(st.sampled_from([pattern, pattern, f"{head} {{ {pattern} }}"]))
