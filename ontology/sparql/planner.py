"""Recognising the filters that columns can answer.

The planner accepts triple patterns on ?image, FILTERs that compare one variable with constants,
VALUES, UNION, MINUS and (NOT) EXISTS. It is deliberately narrow: at the first token outside that
subset it gives up, and the whole text goes to Oxigraph, which also reports every syntax error.
With `sifts`, it also accepts what only Oxigraph can say of one value: see `asides`.
"""

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from ontology import terms
from ontology.errors import OntologyError
from ontology.namespaces import TYPE
from ontology.sparql.asides import Aside, sifted
from ontology.sparql.plan import And, Compare, Constant, Has, Is, NeedsOxigraphError, Not, Or, Parameter, Plan, Sifted
from ontology.sparql.query import IMAGE_VARIABLE, Filter
from ontology.sparql.tokens import CLOSING, OPENING, Token

_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_:.?$\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff-]+")
_IN_TRIPLES = ("a", "true", "false")
_END = Token("end", "", 0)

_Test = tuple[str, Plan]  # A variable, and what its value must satisfy.
_Item = TypeVar("_Item")


def plan_filter(
    query: Filter, parameters: Collection[str], subject: str = IMAGE_VARIABLE, *, sifts: bool = False
) -> Plan | None:
    """The filter's plan, or None if it is Oxigraph's to answer. `subject` is the variable for the images."""
    try:
        return _Planner(query, parameters, subject, sifts and query.is_repeatable).whole()
    except (NeedsOxigraphError, OntologyError):
        return None


def _require(condition: object) -> None:
    if not condition:
        raise NeedsOxigraphError


class _Planner:
    def __init__(self, query: Filter, parameters: Collection[str], subject: str, sifts: bool) -> None:
        self.query = query
        self.parameters = parameters
        self.subject = subject
        self.sifts = sifts
        self.remaining = [_END, *reversed(query.body)]
        # A variable in two patterns would be a join, which columns do not answer.
        self.introduced = {subject}

    def whole(self) -> Plan:
        _require(self.query.is_short and not self.query.has_base and "\\" not in self.query.text)
        if self.query.is_pattern:
            plan = self.group_body()
        else:
            self.expect("SELECT")
            self.accept("DISTINCT")
            _require(self.accept("*") or self.variable() == self.subject)
            self.accept("WHERE")
            plan = self.group()
        _require(self.next is _END)
        return plan

    # Graph patterns

    def group(self) -> Plan:
        self.expect("{")
        plan = self.group_body()
        self.expect("}")
        return plan

    def group_body(self) -> Plan:
        predicates: dict[str, terms.Term] = {}  # By the variable that takes their value.
        tests: list[_Test] = []
        patterns: list[Plan] = []  # These bind ?image, which everything in `conditions` relies on.
        conditions: list[Plan] = []
        asides: list[Aside] = []
        while self.next is not _END and self.next.text != "}":
            if self.next.text == "{":
                patterns.append(Or(tuple(self.separated(self.group, "UNION"))))
            elif self.accept("MINUS"):
                _require(patterns or predicates)
                conditions.append(Not(self.group()))
            elif self.accept("VALUES"):
                tests.append(self.values())
            elif self.next.kind == "variable" and self.next.text[1:] != self.subject:
                asides.append(self.aside(self.other_triples()))
            elif self.next.keyword != "FILTER":
                self.triples(predicates, patterns)
            elif self.remaining[-2].keyword in ("NOT", "EXISTS"):
                negated = self.take() and self.accept("NOT")
                self.expect("EXISTS")
                conditions.append(Not(self.group()) if negated else self.group())
            elif self.sifts:
                self.any_filter(predicates, tests, asides)
            else:
                self.expect("FILTER")
                tests += self.bracketed()
            self.accept(".")
        _require((patterns or predicates) and all(variable in predicates for variable, _ in tests))
        tests += sifted(asides, predicates, self.introduced).items()
        for variable, predicate in predicates.items():
            own = tuple(test for tested, test in tests if tested == variable)
            patterns.append(Has(predicate, And(own) if own else None))
        return And((*patterns, *conditions))

    def triples(self, predicates: dict[str, terms.Term], patterns: list[Plan]) -> None:
        _require(self.variable() == self.subject)
        while True:
            predicate = TYPE if self.next.text == "a" and self.take() else self.iri()
            onward = self.onward_path()
            for value in self.separated(self.operand, ","):
                if onward:
                    _require(not isinstance(value, Token))
                    end = f"?{value.name}" if isinstance(value, Parameter) else value
                    patterns.append(Has(predicate, Sifted(self.subject, f"?{self.subject} {onward} {end}", True)))
                elif isinstance(value, Token):
                    _require(value.text[1:] not in self.introduced)
                    self.introduced.add(value.text[1:])
                    predicates[value.text[1:]] = predicate
                else:
                    patterns.append(Has(predicate, Is((value,))))
            if not self.accept(";") or self.next.text in (".", "}", ""):
                break
        _require(self.next.kind != "variable")  # The next triple needs a dot before it.

    def values(self) -> _Test:
        variable, constants = self.variable(), []
        self.expect("{")
        while not self.accept("}"):
            constants.append(self.constant())
        return variable, Is(tuple(constants))

    # What Oxigraph must say of a value. Where these take in invalid text, Oxigraph will reject it.

    def aside(self, tokens: list[Token]) -> Aside:
        _require(self.sifts and not any(token.text.startswith("_:") for token in tokens))
        return Aside.of(self.query, tokens, self.parameters)

    def other_triples(self) -> list[Token]:
        tokens = self.balanced()
        while self.next.text not in (".", "{", "}", "") and (self.next.kind != "word" or self.next.text in _IN_TRIPLES):
            tokens += self.balanced()
        return tokens

    def any_filter(self, predicates: Collection[str], tests: list[_Test], asides: list[Aside]) -> None:
        before = self.remaining.copy()
        tokens = [self.take(), *([] if self.next.text == "(" else [self.take()]), *self.balanced()]
        aside, after, self.remaining = self.aside(tokens), self.remaining, before[:-1]
        try:
            quick = self.bracketed()
            _require(aside.variables <= set(predicates) or not asides)
        except (NeedsOxigraphError, OntologyError):
            asides.append(aside)
        else:
            if len(aside.variables) == 1:
                variable, test = self.on_one_variable(quick, And)
                quick = [(variable, Sifted(variable, aside.text, False, test))]
            tests += quick
        self.remaining = after

    def onward_path(self) -> str:
        """What follows the first step of a path such as ol:taxon/rdfs:subClassOf*."""
        steps = []
        while self.sifts and self.accept("/"):
            steps.append(self.iri() + (self.take().text if self.next.text in ("*", "+", "?") else ""))
        return "/".join(steps)

    def balanced(self) -> list[Token]:
        """The next token, or all of the bracket that it opens."""
        tokens, depth = list[Token](), 0
        while depth or not tokens:
            tokens.append(self.take())
            depth += (tokens[-1].text in OPENING) - (tokens[-1].text in CLOSING)
        return tokens

    # Expressions. Each gives a list of tests that must all hold.

    def bracketed(self) -> list[_Test]:
        self.expect("(")
        alternatives = self.separated(self.conjunction, "||")
        self.expect(")")
        if len(alternatives) == 1:
            return alternatives[0]
        merged = [self.on_one_variable(each, And) for each in alternatives]
        return [self.on_one_variable(merged, Or)]

    def conjunction(self) -> list[_Test]:
        return [test for tests in self.separated(self.comparison, "&&") for test in tests]

    def comparison(self) -> list[_Test]:
        if self.accept("!"):
            variable, test = self.on_one_variable(self.bracketed(), And)
            return [(variable, Not(test))]
        if self.next.text == "(":
            return self.bracketed()
        if self.is_free_variable():
            variable = self.variable()
            if self.next.keyword in ("NOT", "IN"):
                return [(variable, self.membership())]
            operator, constant = self.take().text, self.constant()
        else:
            constant, operator, variable = (self.constant(), _MIRRORED.get(self.take().text, ""), self.variable())
        _require(operator in _MIRRORED)
        return [(variable, Not(Compare("=", constant)) if operator == "!=" else Compare(operator, constant))]

    def membership(self) -> Plan:
        negated = self.accept("NOT")
        self.expect("IN")
        self.expect("(")
        test = Or(tuple(Compare("=", each) for each in self.separated(self.constant, ",")))
        self.expect(")")
        return Not(test) if negated else test

    @staticmethod
    def on_one_variable(tests: list[_Test], join: type[And] | type[Or]) -> _Test:
        _require(len({variable for variable, _ in tests}) == 1)
        return tests[0][0], join(tuple(test for _, test in tests))

    # Terms

    def operand(self) -> Token | Constant:
        if not self.is_free_variable():
            return self.constant()
        _require(_PLAIN_NAME.fullmatch(self.next.text))
        return self.take()

    def is_free_variable(self) -> bool:
        return self.next.kind == "variable" and self.next.text[1:] not in self.parameters

    def variable(self) -> str:
        _require(self.is_free_variable())
        return self.take().text[1:]

    def iri(self) -> terms.Term:
        token = self.take()
        _require(token.kind == "iri" or _PLAIN_NAME.fullmatch(token.text))
        term = self.query.resource(token)
        _require(term)
        return terms.iri(str(term)[1:-1])

    def constant(self) -> Constant:
        if self.next.kind in ("iri", "name"):
            return self.iri()
        token = self.take()
        if token.kind == "variable" and token.text[1:] in self.parameters:
            return Parameter(token.text[1:])
        if token.kind == "string" and token.text[:3] not in ("'''", '"""'):
            return terms.text(token.text[1:-1])
        if token.text in ("true", "false"):
            return terms.typed(token.text, "boolean")
        _require(token.kind == "number")
        datatype = "double" if "e" in token.text.lower() else "decimal" if "." in token.text else "integer"
        return terms.typed(token.text, datatype)

    # Tokens

    @property
    def next(self) -> Token:
        return self.remaining[-1]

    def take(self) -> Token:
        _require(self.next is not _END)
        return self.remaining.pop()

    def accept(self, keyword: str) -> bool:
        return self.next.keyword == keyword and bool(self.take())

    def expect(self, keyword: str) -> None:
        _require(self.accept(keyword))

    def separated(self, read: Callable[[], _Item], separator: str) -> list[_Item]:
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items
