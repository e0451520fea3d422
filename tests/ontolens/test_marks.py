"""Hits marked relevant or irrelevant: keeping them, evaluating with them, and exporting them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import refused, save_noise, write

from ontolens import Collection, OntolensError
from ontolens.exporting import marks as exported_marks

DORSAL = "?image ol:view ol:Dorsal"


def test_a_mark_is_seen_by_others_and_makes_no_revision(chips, cli):
    before = chips.info().revision
    chips.mark("a", "b", True)
    chips.mark(Path("chips/a.png"), "c", False)
    with Collection(chips.path) as other:
        assert other.marks("a") == {"chips/b.png": True, "chips/c.png": False}
    assert chips.info().revision == before
    assert "Marks: 2, on the hits of 1 query." in cli("info", "collection").out


def test_bad_marks_change_nothing(chips):
    for arguments, cause in [
        (("a", "a", True), "the query itself"),
        (("a", "b", "no"), "A mark is True"),
        (("z", "b", True), "no image in the collection"),
        ((write("notes.txt", "text"), "b", True), "is not an image"),
    ]:
        with refused(chips, cause):
            chips.mark(*arguments)


def test_measures_by_hand_with_the_filter_that_was_in_force(points, cli):
    # From p0, Model 1 finds p1 and p2, and the dorsal ones are p2 and p5. From p5, both models find p4 and p3.
    points.mark("p0", "p1", False, where="?image ol:view ol:Ventral")
    points.mark("p0", "p2", True, where=DORSAL)
    points.mark("p0", "p5", True, where=" ")
    points.mark("p5", "p4", True)
    result = points.evaluate(marks=True, k=2)
    found = {
        (row["model"], row["query"]): (row["precision"], row["error_rate"], row["unjudged"])
        for row in result.per_query()
    }
    assert found == {
        ("model1", "p0"): (0.5, 1, 0),
        ("model2", "p0"): (1, 0, 0),
        ("model1", "p5"): (0.5, 0, 0.5),
        ("model2", "p5"): (0.5, 0, 0.5),
    }
    assert (result.models["model1"]["map"], result.unfiltered) == (None, 1)
    printed = cli("evaluate", "collection", "--marks", "-k", 2)
    assert f"hits were marked: {{{DORSAL}}} for 1 query" in printed.err
    assert "Unjudged share of the top 2" in printed.out
    by_view = cli("evaluate", "collection", "--marks", "--filter-by", "view", "-k", 2, "--format", "json").out
    assert json.loads(by_view)["models"]["model2"]["precision"] == 0.5  # Now p5 finds p2 and p0, both unjudged.


def test_what_cannot_be_evaluated_is_explained(points):
    with refused(points, "No hit is marked yet"):
        points.evaluate(marks=True)
    points.mark("p0", "p1", True)
    assert list(points.evaluate(marks=True).models) == ["model1"]
    points.mark("p0", "p2", True, where="?image nope:x 1")
    with refused(points, "kept with p0 fails.* the prefix nope: is unknown"):
        points.evaluate(marks=True)
    for options, cause in (({"relevant": "view"}, "give either"), ({"learn": True}, "marks have none")):
        with refused(points, cause):
            points.evaluate(marks=True, **options)


def test_an_outside_query_outlasts_its_file_and_the_descriptor(chips):
    query, namesake = save_noise("one/q.png", 8), save_noise("two/q.png", 9)
    chips.edit(["a", "b"], {"view": "dorsal"})
    chips.mark(namesake, "a", True)
    chips.mark(query, "b", True)
    chips.add(descriptor="pixels")
    first = chips.search(query)[0].name
    chips.mark(query, "b", None)
    chips.mark(query, first, True)
    table = write("queries.csv", "file,view\none/q.png,dorsal\n")
    listed = chips.evaluate(marks=True, queries=table, filter_by="view")
    assert (listed.queries, listed.models["model2"].candidates) == (["one/q.png"], 2)
    shutil.rmtree("one")
    assert chips.marks("outside/q (2).png") == {first: True}
    errors = {row["query"]: row["error_rate"] for row in chips.evaluate(marks=True, report="r.html").per_query()}
    assert errors["outside/q (2).png"] == 0
    chips.mark("outside/q (2).png", first, None)
    assert chips.info().marked_queries == 1


def test_marks_wait_for_a_removed_image_and_follow_a_moved_one(chips):
    for query, image in ("ab", "ac", "bd"):
        chips.mark(query, image, True)
    chips.remove("b")
    assert chips.all_marks() == [("chips/a.png", "chips/c.png", True, None)]
    assert "Kept, but not counted: 2 marks of removed images." in chips.evaluate(marks=True).notes
    Path("chips").rename("moved")
    chips.add("moved")
    assert [(Path(each.query).stem, Path(each.name).stem) for each in chips.all_marks()] == [
        *map(tuple, ("ab", "ac", "bd"))
    ]


def test_marks_pass_to_a_copy_whose_own_marks_stand(chips):
    shutil.copy("chips/a.png", "chips/twin.png")
    chips.add("chips")
    for mark in (("b", "a", True), ("c", "a", True), ("c", "twin", False), ("a", "b", True), ("twin", "b", False)):
        chips.mark(*mark)
    chips.mark("a", "d", True, where=DORSAL)
    chips.remove("a")
    assert chips.all_marks() == [
        ("chips/b.png", "chips/twin.png", True, None),
        ("chips/c.png", "chips/twin.png", False, None),
        ("chips/twin.png", "chips/b.png", False, DORSAL),
        ("chips/twin.png", "chips/d.png", True, DORSAL),
    ]
    assert chips.info().marks == 4


@pytest.fixture
def marked(chips, monkeypatch):
    monkeypatch.setattr(exported_marks, "PIECE_BYTES", 200)
    chips.mark("a", "b", True, where='?image ol:name ?name\nFILTER(?name != "x")')
    chips.mark("a", "d", False)
    chips.mark(save_noise("q.png", 9), "c", False, pixel_size=0.5)
    chips.remove("d")
    return chips


@pytest.mark.parametrize("file", ["all.ttl", "all.owl"])
def test_marks_travel_in_an_export(marked, file):
    marked.export(file)
    with Collection("copy", create=True) as copy:
        assert "Added 3 marks." in str(copy.add(table=file))
        assert copy.all_marks() == marked.all_marks()
        assert copy.evaluate(marks=True).per_query() == marked.evaluate(marks=True).per_query()
        copy.mark("a", "b", False)
        before = copy.info()
        copy.annotate(file)
        assert copy.info() == before
        copy.add("chips")
        assert copy.marks("a") == {"chips/b.png": False, "chips/d.png": False}


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        ('base64> "iVBOR', 'base64> "AAAAA', "not the file of its olx:contentHash"),
        ('base64> "iVBOR', 'base64> "é', "not base64"),
        ('"outside/q.png"', '"outside/../q.png"', "olx:name .* cannot be"),
        (r"#relevant> <\S+>", "#relevant> <urn:x>", "are not described"),
    ],
)
def test_altered_marks_are_refused(marked, pattern, replacement, cause):
    marked.export("all.nt")
    write("all.nt", re.sub(pattern, replacement, Path("all.nt").read_text("utf-8")))
    with Collection("copy", create=True) as copy, pytest.raises(OntolensError, match=cause):
        copy.add(table="all.nt")
