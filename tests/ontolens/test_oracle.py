"""Search gives the oracle's answer, on random collections, filters and sequences of edits."""

import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from oracle import assert_nearest, bind_for, passing, plain_store
from strategies import LITERALS, RARE_LITERALS, TERMS, filters

from ontolens import Collection, OntolensError
from ontology.namespaces import IMAGES, PREFIXES

EXAMPLES = settings().max_examples


@pytest.fixture(scope="module", params=["ordinary", "rare"])
def mixed(request, tmp_path_factory):
    """Images with none, one or several values of every kind."""
    folder, random = tmp_path_factory.mktemp("mixed"), np.random.default_rng(0)
    literals = LITERALS[:-2] if request.param == "ordinary" else LITERALS + RARE_LITERALS
    pools = {"ol:bottomType": TERMS, ":depth": LITERALS[:12], ":mixed": literals + TERMS[:2], "a": TERMS[:2]}
    names = [f"i{n}" for n in range(120)]
    turtle = "".join(
        f"<{IMAGES}{name}> {predicate} {value} .\n"
        for name in names
        for predicate, pool in pools.items()
        for value in random.choice(pool, random.choice([0, 1, 1, 2]))
    )
    with Collection(folder / "collection", create=True) as collection:
        collection.add_vectors(names, random.random((len(names), 3)))
        collection.annotate(write(folder / "values.ttl", turtle))
        yield collection, plain_store(names, turtle)


@settings(max_examples=5 * EXAMPLES)
@given(where=filters())
def test_filters_agree_with_oxigraph(mixed, where):
    collection, store = mixed
    assert set(collection.names(where=where, bind=bind_for(where))) == passing(store, where)


@settings(max_examples=EXAMPLES)
@given(where=filters())
def test_explanations_agree_with_oxigraph(mixed, where):
    collection, store = mixed
    hits = collection.search(vector=[0, 0, 0], where=where, bind=bind_for(where), k=2, explain=True)
    texts = [each.condition for each in hits.conditions]
    assert passing(store, " . ".join(texts)) == passing(store, where)
    assert hits.conditions[-1].cumulative == len(passing(store, where))
    for end, step in enumerate(hits.conditions, 1):
        if texts[0].startswith(("?image", "$image")):
            assert step.cumulative == len(passing(store, " . ".join(texts[:end])))
        if step.condition.startswith("?image"):
            assert all(hit.why[end - 1].facts for hit in hits)


@settings(max_examples=EXAMPLES // 2)
@given(
    seed=st.integers(0, 2**32),
    count=st.integers(1, 400),
    dimension=st.sampled_from([1, 2, 7, 64, 385]),
    offset=st.sampled_from([0, 1e3, 1e7]),
    spread=st.sampled_from([1, 1e-4, 1e-9, 1e-25, 1e9]),
    precision=st.sampled_from([np.float32, np.float64]),
    k=st.integers(1, 20),
)
def test_far_and_nearly_equal_vectors(seed, count, dimension, offset, spread, precision, k):
    random = np.random.default_rng(seed)
    centres = offset + random.standard_normal((3, dimension)) * (offset > 0)
    vectors = (
        centres[random.integers(0, 3, count + 2)] + spread * random.standard_normal((count + 2, dimension))
    ).astype(precision)
    named = {f"v{n}": vector for n, vector in enumerate(vectors[2:])}
    with tempfile.TemporaryDirectory() as folder, Collection(folder, create=True) as collection:
        collection.add_vectors(named, vectors[2:])
        for query, hits in zip(vectors[:2], collection.search(vector=vectors[:2], k=k), strict=True):
            assert_nearest(hits, named, query, k)


names = st.sampled_from([f"i{n}" for n in range(10)])
vectors = st.lists(st.integers(-3, 3).map(float), min_size=2, max_size=2)
VALUES = {"ol:bottomType": st.sampled_from(TERMS), ":depth": st.sampled_from(["0", "1", "2", "-1", "1.5", "-1.5"])}
cells = st.fixed_dictionaries({prop: st.lists(values, max_size=2, unique=True) for prop, values in VALUES.items()})


def as_python(prop, values):
    return [float(each) if prop == ":depth" else each for each in values]


class Edits(RuleBasedStateMachine):
    """Two handles share a collection. The model keeps every source's word, and the time it was given."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.handles = [Collection(self.folder / "collection", create=True) for _ in range(2)]
        self.vectors, self.said, self.parents, self.clock = {}, {}, {}, 0

    def teardown(self):
        for handle in self.handles:
            handle.close()
        shutil.rmtree(self.folder)

    def say(self, source, rows, *, complete):
        self.clock += 1
        now = {(name, prop): set(values) for name, row in rows.items() for prop, values in row.items()}
        now = {key: values for key, values in now.items() if values or source == "edits"}
        for key in [key for key in self.said if complete and key[0] == source and key[1:] not in now]:
            del self.said[key]
        for key, values in now.items():
            is_repeat = self.said.get((source, *key), (None,))[0] == values
            if not is_repeat or (source == "api" and source not in self.holding(*key)):
                self.said[source, *key] = (values, self.clock)

    def holding(self, name, prop):
        words = {key[0]: word for key, word in self.said.items() if key[1:] == (name, prop)}
        if "edits" in words:
            return {"edits": words["edits"][0]}
        latest = max((time for source, (_, time) in words.items() if not source.endswith(".ttl")), default=0)
        return {source: values for source, (values, time) in words.items() if time >= latest}

    def rows(self, data):
        return data.draw(st.dictionaries(st.sampled_from(sorted(self.vectors)), cells, min_size=1, max_size=5))

    @initialize(rows=st.dictionaries(names, st.tuples(vectors, cells), min_size=5))
    def start(self, rows):
        self.add_vectors(rows)

    @rule(rows=st.dictionaries(names, st.tuples(vectors, cells), min_size=1, max_size=4))
    def add_vectors(self, rows):
        annotations = {prop: [as_python(prop, row[prop]) for _, row in rows.values()] for prop in VALUES}
        self.handles[0].add_vectors(rows, [vector for vector, _ in rows.values()], annotations)
        self.vectors |= {name: vector for name, (vector, _) in rows.items()}
        self.say("api", {name: row for name, (_, row) in rows.items()}, complete=False)

    @precondition(lambda self: self.vectors)
    @rule(data=st.data(), source=st.sampled_from(["one.csv", "two.csv"]))
    def import_table(self, data, source):
        rows = self.rows(data)
        lines = [
            ",".join([name, ";".join(row["ol:bottomType"]), *[*row[":depth"], "", ""][:2]])
            for name, row in rows.items()
        ]
        self.handles[0].annotate(write(self.folder / source, "\n".join(["image,bottom type,depth,depth", *lines])))
        self.say(source, rows, complete=True)

    @precondition(lambda self: self.vectors)
    @rule(data=st.data(), source=st.sampled_from(["one.ttl", "two.ttl"]))
    def import_rdf(self, data, source):
        rows = self.rows(data)
        lines = [
            f"<{IMAGES}{name}> {prop} {value} ." for name, row in rows.items() for prop in row for value in row[prop]
        ]
        self.handles[1].annotate(write(self.folder / source, "\n".join(lines)))
        self.say(source, rows, complete=True)

    @precondition(lambda self: self.vectors)
    @rule(data=st.data(), prop=st.sampled_from(list(VALUES)), row=cells)
    def edit(self, data, prop, row):
        name = data.draw(st.sampled_from(sorted(self.vectors)))
        self.handles[1].edit(name, {prop: as_python(prop, row[prop])})
        self.say("edits", {name: {prop: row[prop]}}, complete=False)

    @precondition(lambda self: self.said)
    @rule(data=st.data())
    def withdraw(self, data):
        source = data.draw(st.sampled_from(sorted({key[0] for key in self.said})))
        self.handles[0].withdraw(self.folder / source if "." in source else source)
        self.say(source, {}, complete=True)

    @precondition(lambda self: self.vectors)
    @rule(data=st.data())
    def remove(self, data):
        name = data.draw(st.sampled_from(sorted(self.vectors)))
        self.handles[0].remove(name)
        del self.vectors[name]
        self.said = {key: word for key, word in self.said.items() if key[1] != name}

    @rule(pair=st.permutations(TERMS))
    def move_term(self, pair):
        child, parent = pair[:2]
        if self.store().query(f"ASK {{ {parent} rdfs:subClassOf+ {child} }}", prefixes=PREFIXES):
            with pytest.raises(OntolensError, match="which is under it"):
                self.handles[0].annotate(terms={child: parent})
        else:
            self.handles[0].annotate(terms={child: parent})
            self.parents[child] = parent

    @rule()
    def delete_cache(self):
        shutil.rmtree(self.folder / "collection" / "cache", ignore_errors=True)

    def store(self):
        facts = [f"{child} rdfs:subClassOf {parent} ." for child, parent in self.parents.items()]
        for name, prop in {key[1:] for key in self.said}:
            facts += [
                f"<{IMAGES}{name}> {prop} {value} ." for values in self.holding(name, prop).values() for value in values
            ]
        return plain_store(self.vectors, "\n".join(facts))

    @rule(where=filters(), query=vectors, k=st.integers(1, 6), handle=st.integers(0, 1))
    def search(self, where, query, k, handle):
        hits = self.handles[handle].search(vector=query, where=where, bind=bind_for(where), k=k)
        assert_nearest(hits, {name: self.vectors[name] for name in passing(self.store(), where)}, query, k)

    @rule()
    def every_triple_is_in_the_graph_once(self):
        query = "SELECT ?image ?p ?o { ?image a ol:Image ; ?p ?o FILTER(?p != ol:name) }"
        found = self.handles[1].sparql(query)
        expected = self.store().query(query, prefixes=found.prefixes)
        assert sorted(found.terms) == sorted([str(node) for node in solution] for solution in expected)

    @rule(handle=st.integers(0, 1))
    def the_inferred_graph_holds_what_is_not_asserted(self, handle):
        def types(graph):
            query = f"SELECT ?name ?type {{ ?image ol:name ?name {graph} {{ ?image ol:bottomType ?type }} }}"
            rows = self.handles[handle].sparql(query)
            return {(row["name"], row["type"].value.replace(PREFIXES["ol"], "ol:")) for row in rows}

        said = ((name, self.holding(name, "ol:bottomType").values()) for name in self.vectors)
        asserted = {(name, value) for name, sources in said for values in sources for value in values}
        assert types("GRAPH ol:inferred") == types("") - asserted

    @precondition(lambda self: self.vectors)
    @rule(data=st.data(), k=st.integers(1, 4))
    def rank_in_sparql(self, data, k):
        name = data.draw(st.sampled_from(sorted(self.vectors)))
        query = "SELECT ?d { ?image :depth [] BIND(ol:distance(?image, ?like) AS ?d) } ORDER BY ?d LIMIT "
        deep = self.store().query("SELECT ?image { ?image :depth ?depth }", prefixes=PREFIXES)
        expected = [math.dist(self.vectors[name], self.vectors[each.value.removeprefix(IMAGES)]) for (each,) in deep]
        found = self.handles[1].sparql(f"{query}{k}", bind={"like": name})
        assert [row["d"] for row in found] == pytest.approx(sorted(expected)[:k], rel=1e-12)

    @invariant()
    def columns_and_vectors_keep_up(self):
        store = self.store()
        for where in ("?image ol:bottomType ol:Ripples", "?image :depth ?d FILTER(?d > 0)"):
            hits = self.handles[1].search(vector=[0.3, 0.1], where=where, k=3)
            assert_nearest(hits, {name: self.vectors[name] for name in passing(store, where)}, [0.3, 0.1], 3)


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=EXAMPLES // 3, stateful_step_count=25)
