"""What only a huge collection needs, tried on small ones by lowering the thresholds."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import refused, write
from hypothesis import given
from hypothesis import strategies as st

from ontolens import Collection, batches
from ontolens.cache import view as views
from ontolens.learning import fitting
from ontolens.predicting import lessons
from ontolens.sampling import drawn
from ontolens.storage.id_arrays import every_image
from ontolens.storage.reader import Reader
from ontolens.storage.spellings import spellings
from ontolens.suggesting import guessing
from ontolens.web.served import ServedCollection
from ontology import terms
from ontology.lexicon import fold
from ontology.sparql import store

AWKWARD = st.text('aAeE\u0301\xe9sS\xdf _\t\n"\\u1\uff21\ufb01fi\x01\ud7ff\U0010ffff\uac00\u1100\u1161', max_size=4)


def fill(collection, order=range(300)):
    """Three clear classes, a third of them unannotated, and a number that the vectors tell."""
    vectors = np.eye(5)[np.arange(300) % 3] + np.random.default_rng(0).normal(0, 0.1, (300, 5))
    kinds = ["abc"[n % 3] if n < 200 else None for n in order]
    collection.add_vectors([f"i{n}" for n in order], vectors[order], {"kind": kinds, "size": vectors[order, 0]})
    return collection


@given(st.lists(AWKWARD, max_size=30), AWKWARD)
def test_the_index_gives_every_spelling_and_no_other(texts, other):
    literals = {terms.text(each) + suffix for each in texts for suffix in ("", "@en")}
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE terms (text TEXT UNIQUE)")
        connection.executemany("INSERT INTO terms VALUES (?)", [[each] for each in [*literals, "<a>", "_:a"]])
        for words in [other, *(each.upper() for each in texts[:5])]:
            wanted = sorted(each for each in literals if fold(terms.lexical(each)) == fold(words))
            assert sorted(spellings(Reader(connection, Path(), None), words)) == wanted


def test_a_column_of_many_values_is_matched_without_reading_them(points, monkeypatch):
    monkeypatch.setattr(views, "_FEW_VALUES", 2)
    points.edit("p5", {"note": "MUGIL"})
    assert points.names(has="host=LIZA") == ["p0", "p1"]
    assert points.names(has="host=mugil") == ["p4"]
    assert points.names(has="host=mugil,  grey") == ["p2"]
    assert points.names(where=points.facets(chosen={"host": "liza"}).sparql) == ["p1"]
    assert points.names(has="host=p1") == []


def test_a_message_counts_the_values_that_it_did_not_read(collection, monkeypatch):
    monkeypatch.setattr(views, "_FEW_VALUES", 10)
    collection.add_vectors([f"i{n}" for n in range(30)], np.eye(30), {"code": [f"code-{n}" for n in range(30)]})
    assert "and 22 more" in collection.browse(has="code=other").notes[0]


def test_a_servers_collections_share_their_memory_and_see_each_change(points):
    with ServedCollection(points.path) as one, ServedCollection(points.path) as other:
        one.search("p0", has="depth>15")
        points.edit("p0", {"host": "Liza aurata"})
        with one.asker(1) as first, other.asker(1) as second:
            assert np.shares_memory(first.view.space.matrix, second.view.space.matrix)
            assert second.view.column(depth := first.view.lexicon.any_property("depth")) is first.view.column(depth)
        points.edit("p0", {"depth": 99})
        assert one.names(has="depth>50") == other.names(has="depth>50") == ["p0", "p5"]
        points.add_vectors(["new"], [[9, 9]])
        assert [each.facets(only=["depth"]).facets[0].lacking for each in (one, other)] == [2, 2]


def test_a_table_is_the_same_in_batches(points, monkeypatch):
    points.edit("p5", {"host": ["one", "two"], "late": "yes"})
    points.export("whole.csv")
    monkeypatch.setattr(batches, "AT_ONCE", 2)
    points.export("parts.csv")
    lines = Path("parts.csv").read_text("utf-8").splitlines()
    assert lines == Path("whole.csv").read_text("utf-8").splitlines()
    assert lines[0].endswith("host,host,late") and lines[1].endswith("Liza,,") and lines[6].endswith("one,two,yes")


def test_a_store_of_many_loads_answers_and_catches_up(points, monkeypatch):
    monkeypatch.setattr(store, "BULK_TRIPLES", 200)
    deep = "SELECT ?image { ?image :depth ?depth } ORDER BY DESC(?depth) LIMIT 2"
    assert points.names(where=deep) == ["p3", "p5"]
    points.edit("p0", {"depth": 99})
    assert points.names(where=deep) == ["p0", "p5"]


def test_a_draw_owes_nothing_to_the_order_of_adding():
    found = []
    for name, order in (("one", range(300)), ("other", range(300)[::-1])):
        with Collection(name, create=True) as collection, fill(collection, order)._workspace.read() as view:
            found.append({int(each.name[1:]) for each in drawn(view.reader, every_image(view.reader), 60)})
    assert found[0] == found[1] and len(found[0]) == 60
    assert np.bincount([each // 100 for each in found[0]]).min() > 10


def test_evaluate_samples_the_annotated_images_and_says_so(collection, cli):
    found = fill(collection).evaluate("kind", gallery=50)
    assert found.images == 50 and found.models["model1"]["map"] > 0.99
    assert found.notes[:2] == [
        "Left out 100 images not annotated with kind.",
        "The images are a sample of 50, from 200.",
    ]
    assert collection.evaluate("kind", gallery=200).to_dict() == collection.evaluate("kind").to_dict()
    assert "a sample of 40" in cli("evaluate", "collection", "--relevant", "kind", "--gallery", 40).err


def test_listed_queries_keep_their_values_outside_the_sample(collection):
    queries = write("queries.csv", "name\n" + "".join(f"i{n}\n" for n in range(30)))
    found = fill(collection).evaluate("kind", queries=queries, gallery=20)
    assert len(found.queries) == 30 and found.models["model1"]["map"] > 0.99


def test_marks_are_never_scored_on_a_sample(collection):
    fill(collection).mark("i0", "i3", True)
    with refused(collection, "which are 300, and the limit is 50. Pick fewer"):
        collection.evaluate(marks=True, gallery=50)


def test_learn_draws_its_examples(collection, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_EXAMPLES", 40)
    report = fill(collection).learn("kind")
    assert (report.examples, report.classes) == (40, 3) and report.map_after > 0.99
    assert "The images to learn from were drawn from 200." in report.notes


def test_suggest_draws_its_examples_and_never_from_suggestions(collection, monkeypatch):
    monkeypatch.setattr(guessing, "MOST_EXAMPLES", 40)
    monkeypatch.setattr(batches, "AT_ONCE", 7)
    first = fill(collection).suggest("kind", accept=0)
    assert {each.name: each.nearest for each in first.suggestions} == {f"i{n}": "abc"[n % 3] for n in range(200, 300)}
    again = collection.suggest("kind")
    assert len(again.suggestions) == 100 and again.notes[0].startswith("40 examples were drawn from 200")


def test_predict_draws_its_examples(collection, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_EXAMPLES", 40)
    report = fill(collection).predict(from_="size")
    assert (report.learned_from, report.images) == (40, 300) and report.r_squared == pytest.approx(1, abs=0.02)
