"""A user's query text, made ready for Oxigraph, with errors told in the user's own lines and columns."""

import copy
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property
from typing import Self, TypeVar

import pyoxigraph

from ontology import terms
from ontology.errors import OntologyError
from ontology.namespaces import DISTANCE, TYPE
from ontology.sparql.structure import Tokens, written
from ontology.sparql.syntax import Fault
from ontology.sparql.tokens import Token, resource, tokenize
from ontology.terms import Term

IMAGE_VARIABLE = "image"
MAX_NAMESPACE_LENGTH = 500

_CHANGING = ("RAND", "NOW", "UUID", "STRUUID", "BNODE")
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}
_MOST_SHORT_TOKENS, _MOST_SHORT_LENGTH = 2_000, 50_000
_Edit = tuple[int, int, str]  # Replace text[start:end].

AnyQuery = TypeVar("AnyQuery", bound="Query")
Renames = tuple[tuple[Term, Term], ...]


class QuerySyntaxError(OntologyError):
    pass


class Query:
    """A whole SPARQL query. `body` is its tokens after the PREFIX and BASE lines.

    Relative IRIs are resolved against `base`, unless the query has a BASE of its own.
    """

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        self.text = text
        self.prefixes = dict(prefixes)
        self._base = base
        self.has_base = False
        self._declared: set[str] = set()
        self._renamed: dict[Term, Term] = {}
        tokens = tokenize(text)
        self.is_short = len(tokens) <= _MOST_SHORT_TOKENS and len(text) <= _MOST_SHORT_LENGTH
        """Worth taking apart in Python, where no time limit holds. Any other goes whole to Oxigraph."""
        self.body = self._after_prologue(tokens)
        self.variables = {token.text[1:] for token in self.body if token.kind == "variable"}
        self._insertions: list[_Edit] = [] if base is None else [(0, 0, f"BASE {terms.iri(base)} ")]
        if not self.body:
            raise OntologyError("The query is empty.")
        if self.body[0].keyword in _UPDATES:
            raise OntologyError(
                f"SPARQL updates ({self.body[0].keyword}) are refused. Change annotations with `annotate`."
            )

    def _after_prologue(self, tokens: list[Token]) -> list[Token]:
        start = 0
        while True:
            match tokens[start : start + 3]:
                case [Token(keyword="PREFIX"), Token("name", name), Token("iri", iri)] if name.endswith(":"):
                    if len(iri) - 2 > MAX_NAMESPACE_LENGTH:  # Each name would repeat it.
                        raise OntologyError(f"A PREFIX may stand for up to {MAX_NAMESPACE_LENGTH} characters.")
                    self.prefixes[name[:-1]] = iri[1:-1]
                    self._declared.add(name[:-1])
                    start += 3
                case [Token(keyword="BASE"), Token("iri"), *_]:
                    self.has_base = True
                    start += 2
                case _:
                    return tokens[start:]

    @property
    def gives_graph(self) -> bool:
        return self.body[0].keyword.startswith(("CONSTRUCT", "DESCRIBE"))

    @cached_property
    def is_repeatable(self) -> bool:
        """Whether its answer stands on the triples alone."""
        return DISTANCE not in self.mentioned and not any(token.keyword in _CHANGING for token in self.body)

    @cached_property
    def mentioned(self) -> list[Term]:
        """The IRIs in the body, in order."""
        return list(dict.fromkeys(filter(None, map(self.resource, self.body))))

    def resource(self, token: Token) -> Term | None:
        term = resource(token, self.prefixes)
        return self._renamed.get(term, term) if term and token.text[0] == ":" else term

    def constant(self, tokens: Tokens, bound: Mapping[str, Term]) -> Term | None:
        """The term that the tokens spell, if they spell one."""
        match tokens:
            case [Token("variable", name)]:
                return bound.get(name[1:])
            case [Token("word", "a")]:
                return TYPE
            case [Token("iri" | "name") as token]:
                return self.resource(token)
            case [Token("string" | "number" | "word"), *_]:
                spelled = (self.resource(token) or token.text for token in tokens)
                try:
                    (quad,) = pyoxigraph.parse(f"{TYPE} {TYPE} {''.join(spelled)} .", pyoxigraph.RdfFormat.TURTLE)
                except (SyntaxError, ValueError):
                    return None
                return str(quad.object)
        return None

    @cached_property
    def _own_names(self) -> list[Term]:
        names = () if "" in self._declared else (token for token in self.body if token.text[0] == ":")
        return list(dict.fromkeys(filter(None, (resource(token, self.prefixes) for token in names))))

    def renames(self, meant: Callable[[Term], Term]) -> Renames:
        """The `:` names that stand for another term. None do in a query that declares `:` itself."""
        return tuple((term, other) for term in self._own_names if (other := meant(term)) != term)

    def renaming(self, renames: Renames) -> Self:
        changed = copy.copy(self)
        changed._renamed = dict(renames)
        vars(changed).pop("mentioned", None)
        return changed

    def confined(self, opening: Token, variable: str, values: Iterable[Term]) -> Self:
        """With a VALUES clause at the start of the group that `opening` begins."""
        return self.inserting(opening, f" VALUES ?{variable} {{ {' '.join(values)} }} ")

    def inserting(self, opening: Token, clause: str) -> Self:
        changed = copy.copy(self)
        changed._insertions = [*self._insertions, (opening.end, opening.end, clause)]
        return changed

    def excerpt(self, kind: type[AnyQuery], text: str) -> AnyQuery:
        """Other text, in which names mean what they do here."""
        prologue = written(tokenize(self.text[: self.body[0].start]))
        return kind(f"{prologue} {text}", self.prefixes, self._base).renaming(tuple(self._renamed.items()))

    def check_bound(self, bound: Set[str]) -> None:
        for name in bound - self.variables:
            raise OntologyError(f"bind gives a value for ?{name}, which the query does not use.")

    def executable(self, bound: Mapping[str, Term]) -> str:
        """The text to run: each bound variable is replaced, wherever it stands, by its value."""
        pieces, position = [], 0
        for start, end, replacement in self._edits(bound):
            pieces += [self.text[position:start], replacement]
            position = end
        return "".join(pieces) + self.text[position:]

    def _edits(self, bound: Mapping[str, Term]) -> list[_Edit]:
        edits = list(self._insertions)
        for token in self.body:
            if token.kind == "variable" and token.text[1:] in bound:
                edits.append((token.start, token.end, f" {bound[token.text[1:]]} "))
            elif self._renamed and (term := self.resource(token)) != resource(token, self.prefixes):
                edits.append((token.start, token.end, f" {term} "))
        return sorted(edits, key=lambda edit: edit[:2])

    def syntax_error(self, fault: Fault, bound: Mapping[str, Term]) -> QuerySyntaxError:
        """A fault in `executable(bound)`, placed in the text that the user wrote."""
        offset = len(self.executable(bound)) if fault.offset is None else fault.offset
        for start, end, replacement in self._edits(bound):
            if offset > start:
                offset = max(start, offset - len(replacement) + end - start)
        token = next((each for each in tokenize(self.text) if each.end > offset), None)
        offset = token.start if token else self.body[-1].end
        before = self.text[:offset].split("\n")
        shown, rest = before[-1][-60:], self.text[offset:].partition("\n")[0][:40]
        return QuerySyntaxError(
            f"SPARQL syntax error at line {len(before)}, column {len(before[-1]) + 1}:"
            f" {self._cause(token, fault, bound)}\n  {shown}{rest}\n  {' ' * len(shown)}^"
        )

    def _cause(self, token: Token | None, fault: Fault, bound: Mapping[str, Term]) -> str:
        if token and token.kind == "name" and resource(token, self.prefixes) is None:
            return f"the prefix {token.text.partition(':')[0]}: is unknown. Add a PREFIX line."
        if token and token.kind == "variable" and token.text[1:] in bound:
            return f"{token.text} is set by bind, so it can stand only where a constant can."
        if token and token.kind == "unclosed":
            return "this string is not closed."
        if fault.reason and fault.reason != "Prefix not found":
            return f"{fault.reason}."
        return f"{token.text[:40]} is not expected here." if token else "the query ends too soon."


class Filter(Query):
    """A graph pattern over ?image, or a whole SELECT that returns ?image."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        super().__init__(text, prefixes, base)
        first = self.body[0]
        if first.keyword in ("ASK", "CONSTRUCT", "DESCRIBE"):
            raise OntologyError(f"A filter is a graph pattern or a SELECT, not {first.keyword}.")
        self.is_pattern = first.keyword != "SELECT"
        if self.is_pattern:
            opening = f"SELECT DISTINCT ?{IMAGE_VARIABLE} WHERE {{ "
            self._insertions += [(first.start, first.start, opening), (len(text), len(text), "\n}")]

    def check_bound(self, bound: Set[str]) -> None:
        super().check_bound(bound)
        if IMAGE_VARIABLE in bound:
            raise OntologyError("bind cannot set ?image in a filter: it stands for the candidates.")
