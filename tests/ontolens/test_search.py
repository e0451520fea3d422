from datetime import date

import numpy as np
import pytest
from helpers import noise, refused, save_noise, write
from PIL import Image

from ontolens import OntolensError


def test_hits_are_ranked_and_annotated_and_leave_out_the_query(points):
    hits = points.search("p3", where="?image ol:bottomType ol:Ripples", k=2)
    assert [(hit.rank, hit.name, hit.distance) for hit in hits] == [(1, "p2", 1), (2, "p1", 2)]
    assert hits[0].annotations == {
        "bottomType": ["Coral", "Medium ripples"],
        "view": "Dorsal",
        "depth": 30,
        "host": "Mugil, grey",
    }
    assert (hits.candidates, hits.lacking) == (3, {"bottomType": 1})
    assert [hit.name for hit in points.search("p0", has="bottomType=ripples")] == ["p1", "p2"]


@pytest.mark.parametrize(
    ("has", "expected"),
    [
        ("view=dorsal", "025"),
        (" VIEW = Dorsal ", "025"),
        ("view!=dorsal", "13"),
        ("view", "01235"),
        ("Bottom Type=sediment", "34"),
        ("bottom_type=Coral,ol:Sand", "23"),
        ("ol:bottomType!=Ripples,Silt", "3"),
        ("depth>20.5", "235"),
        ("depth<=20.5", "01"),
        ("depth=10.0,60", "05"),
        ("host=LIZA", "01"),
        ("host=Mugil, grey", "2"),
        ("host=007", "3"),
        ("host=7", ""),
        ("name=p1,p4", "14"),
        ("eloScore>1100", ""),
        (["view=dorsal", "depth<50"], "02"),
        ({"view": "ventral", "depth": [40, 60]}, "3"),
    ],
)
def test_has(points, has, expected):
    assert points.names(has=has) == [f"p{digit}" for digit in expected]


def test_has_compares_dates(points):
    points.annotate(write("dates.csv", "image,taken\np0,2023-12-31\np1,2024-01-01 08:00\np2,2024-02-01\n"))
    assert points.names(has="taken>=2024-01-01") == ["p1", "p2"]
    assert points.names(has="taken=2024-01-01") == ["p1"]


@pytest.mark.parametrize(
    ("has", "message"),
    [
        ("veiw=dorsal", r"no property 'veiw'. Did you mean view\?"),
        ("view=dorsl", r"no term 'dorsl'. Did you mean Dorsal\?"),
        ("view!=dorsl", "no term 'dorsl'"),
        ("depth>deep", "needs a number"),
        ("host>3", "neither numbers nor dates"),
        ("view=", "PROPERTY=VALUE"),
    ],
)
def test_bad_conditions(points, has, message):
    with refused(points, message):
        points.search("p0", has=has)


@pytest.mark.parametrize(
    ("filters", "reason"),
    [
        ({"has": "depth>100"}, "depth runs from 10 to 60"),
        ({"has": "host=Mugel"}, "Did you mean Mugil?"),
        ({"has": ["view=dorsal", "bottomType=Sand"]}, "3 pass view=dorsal; 1 pass bottomType=Sand"),
        ({"where": "?image :dept 10"}, "Did you mean :depth?"),
        ({"where": "?image ol:view 'dorsal'"}, "view has the values ol:Dorsal, ol:Ventral"),
        ({"where": "?image ol:eloScore ?e"}, "No ol:eloScore is known for 6 images"),
        ({"has": "depth=10"}, "Only the query itself"),
    ],
)
def test_an_empty_result_says_why(points, filters, reason):
    hits = points.search("p0", **filters)
    assert len(hits) == hits.candidates == 0
    assert reason in " ".join(hits.notes)


def test_annotations_can_be_left_out(points):
    bare, full = (points.search("p0", annotations=each) for each in (False, True))
    assert [(hit.name, hit.distance, hit.annotations) for hit in bare] == [(hit.name, hit.distance, {}) for hit in full]


def test_what_is_said_of_values_alone_needs_no_store(collection):
    days = [date(2024, 5, day) for day in (1, 15, 30)]
    collection.add_vectors(list("abc"), [[0], [1], [2]], {"day": days, "host": ["Liza", "Mugil", "Lizard"]})
    assert collection.names(where="?image :day ?d FILTER(?d > ?since)", bind={"since": days[0]}) == ["b", "c"]
    assert collection.names(where="?image :day ?d ; :host ?h FILTER(DAY(?d) > 1) FILTER REGEX(?h, '^Li')") == ["c"]
    assert not (collection.path / "cache/graph").exists()
    with pytest.raises(OntolensError, match="line 1, column 35"):
        collection.names(where="?image :host ?h FILTER(STRLEN(?h) 5)")


def test_a_slow_filter_is_not_answered_from_before_a_write(points):
    where = "?image :depth ?d BIND(?d AS ?e) FILTER(?e > ?least)"
    assert [points.names(where=where, bind={"least": each}) for each in (50, 35)] == [["p5"], ["p3", "p5"]]
    points.edit("p0", {"depth": 99})
    assert points.names(where=where, bind={"least": 35}) == ["p0", "p3", "p5"]


def test_several_queries(points):
    assert [[hit.name for hit in hits] for hits in points.search(["p0", "p5"], k=1)] == [["p1"], ["p4"]]
    combined = points.search(["p0", "p4"], combine=True)
    assert {hit.name: hit.distance for hit in combined} == {"p1": 1, "p3": 1, "p5": 1, "p2": 2}


def test_ties_follow_neither_names_nor_the_order_of_adding(collection, tmp_path):
    names = [f"{kind}{n:03}" for kind in "ab" for n in range(200)]
    collection.add_vectors(names, np.ones((400, 2)))
    first = [hit.name for hit in collection.search(vector=[0, 0], k=100)]
    assert 30 < sum(name[0] == "a" for name in first) < 70
    collection.remove(names)
    collection.add_vectors(names[::-1], np.ones((400, 2)))
    assert [hit.name for hit in collection.search(vector=[0, 0], k=100)] == first


@pytest.mark.parametrize(
    ("vectors", "message"),
    [([[1, np.nan]], "NaN"), ([[1e30, 0]], "beyond"), ([[1, 2, 3]], "2 dimensions"), ([["a", "b"]], "real numbers")],
)
def test_bad_vectors(points, vectors, message):
    with refused(points, message):
        points.add_vectors(["new"], vectors)
    with refused(points, message):
        points.search(vector=vectors[0])


def test_bad_names_and_annotations(points):
    with refused(points, "only once: x"):
        points.add_vectors(["x", "x"], np.zeros((2, 2)))
    with refused(points, "one entry for each"):
        points.add_vectors(["x"], np.zeros((1, 2)), {"site": ["A", "B"]})


def test_a_mistyped_keyword_is_not_taken_for_no_filter(points):
    with pytest.raises(TypeError, match="Did you mean where"):
        points.search("p0", were="?image ol:view ol:Dorsal")


def test_outside_images_are_described_like_the_collections(chips):
    for query in (save_noise("elsewhere/x.png", 2), Image.fromarray(noise(2))):
        hits = chips.search(query)
        assert (hits[0].name, hits[0].distance, hits.candidates) == ("chips/c.png", 0, 4)


@pytest.mark.parametrize("name", ["c", "c.png", "chips/c", "chips/c.png", "./chips/c.png", "C.PNG", "chips\\c.png"])
def test_names_may_be_shortened(chips, name):
    assert chips.search(name).query == "chips/c.png"


def test_unknown_and_ambiguous_names(chips):
    save_noise("more/c.png", 9)
    save_noise("more/unknown.png", 8)
    chips.add("more")
    for name, message in [("c", "chips/c.png, more/c.png"), ("hips/c", "names no file"), ("unknwn", "mean unknown")]:
        with refused(chips, message):
            chips.search(name)


def test_a_path_wins_over_a_name(chips):
    save_noise("a.png", 3)
    assert chips.search("a.png")[0].name == "chips/d.png"


def test_sheet_shows_the_query_and_hits_stretched_by_one_rule(collection, tmp_path):
    for name, level in (("dark", 10), ("mid", 40), ("light", 70)):
        Image.new("L", (20, 20), level).save(f"{name}.png")
    collection.add("dark.png", "mid.png", "light.png", descriptor="pixels")
    collection.sheet(collection.search("dark"), "sheet.png")
    with Image.open("sheet.png") as sheet:
        shades = [sheet.getpixel((x, 200))[0] for x in (150, 440, 710)]
    assert shades == [0, pytest.approx(128, abs=15), 255]
    with pytest.raises(OntolensError, match="one of the images"):
        collection.sheet(collection.search("dark"), "mid.png")


def test_a_column_that_hides_a_computed_property_says_so(chips):
    chips.measure()
    assert chips.search("a", has="entropy>-9").notes == []
    chips.annotate(write("own.csv", "file,entropy\na,1\nb,2\nc,3\nd,4"))
    for has in ("entropy>2", {"entropy": [3, 4]}):
        hits = chips.search("a", has=has)
        assert len(hits) == 2 and hits.notes[0].startswith("entropy means :entropy here, and not ol:entropy.")
    assert chips.search("a", has=[":entropy>2", "ol:entropy>-9"]).notes == []
