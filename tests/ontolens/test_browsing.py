import io
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from helpers import refused, save_noise, write
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ontolens import Collection
from ontolens.annotating.from_values import Typed


def counts(values):
    return {each.label: (each.images, counts(each.below)) if each.below else each.images for each in values}


def facet(collection, prop, **options):
    return collection.facets(only=[prop], **options).facets[0]


def passing(collection, **options):
    return collection.names(where=collection.facets(**options).sparql)


def test_a_facet_is_a_tree_with_counts(points):
    found = facet(points, "bottomType")
    assert counts(found.values)["Ripples"] == (3, {"Fine ripples": 1, "Medium ripples": 1})
    assert (found.label, found.term, found.lacking) == ("bottom type", "ol:bottomType", 1)
    assert [each.name for each in points.facets().facets] == ["bottomType", "view", "depth", "host"]


def test_a_facet_is_counted_under_every_choice_but_its_own(points):
    chosen = {"view": "dorsal", "bottomType": "Ripples"}
    assert counts(facet(points, "view", chosen=chosen).values) == {"Dorsal": 2, "Ventral": 1}
    assert counts(facet(points, "bottomType", chosen=chosen).values)["Sediment"][0] == 0
    assert sum(facet(points, "depth", chosen=chosen).histogram) == 2
    assert passing(points, chosen=chosen) == ["p0", "p2"]


def test_choices_are_written_as_plain_sparql(points):
    found = points.facets(chosen={"bottomType": ["Coral", "Sand"], "view": "dorsal"}, ranges={"depth": (20.5, None)})
    assert found.sparql.splitlines() == [
        "?image ol:bottomType ?bottomType . VALUES ?bottomType { ol:Coral ol:Sand }",
        "?image ol:view ol:Dorsal .",
        "?image :depth ?depth . FILTER(?depth >= 20.5)",
    ]


def test_no_value_is_a_choice(points):
    assert passing(points, chosen={"view": None}) == ["p4"]
    assert passing(points, chosen={"view": ["ventral", None]}) == ["p1", "p3", "p4"]
    assert passing(points, chosen={"depth": None}, ranges={"depth": (None, 20.5)}) == ["p0", "p1", "p4"]


@pytest.mark.parametrize(
    "where",
    [
        "?image :depth ?view FILTER(?view > 15) # the same variable as a facet's",
        "PREFIX my: <urn:ontolens:collection#> SELECT ?image { ?image my:depth ?d } ORDER BY DESC(?d) LIMIT 4",
    ],
)
def test_facets_narrow_a_users_own_filter(points, where):
    assert passing(points, where=where, chosen={"view": ["dorsal", None]}) == ["p2", "p5"]
    assert counts(facet(points, "view", where=where).values) == {"Dorsal": 2, "Ventral": 2}


def test_an_image_counts_once_when_two_sources_agree(points):
    points.annotate(write("again.csv", "name,view,depth\np0,dorsal,10\np1,ventral,20.5\n"))
    assert counts(facet(points, "view").values) == {"Dorsal": 3, "Ventral": 2}
    assert sum(facet(points, "depth").histogram) == 5


def test_rare_values_are_left_out_unless_they_pass_or_are_chosen(collection):
    names = [f"p{n}" for n in range(500)]
    collection.add_vectors(names, np.arange(500.0)[:, None], {"code": [f"c{n}" for n in range(500)], "n": range(500)})
    assert facet(collection, "code").unlisted == 300
    for n in (0, 250, 499):
        assert counts(facet(collection, "code", ranges={"n": (n, n)}).values)[f"c{n}"] == 1
        assert [
            each.label for each in facet(collection, "code", chosen={"code": f"c{n}"}).values if each.is_chosen
        ] == [f"c{n}"]


_AWKWARD = ['" } #', "a\\b", "<b>", "=1+1", "Liza", "liza", "two\nlines", "größe", "ol:Coral", "a=b", "1..2", "\\u0022"]


def test_every_value_chooses_exactly_the_images_that_it_counts(collection):
    size = len(_AWKWARD)
    annotations = {
        "note": _AWKWARD,
        "site": [each.replace("ol:", "") for each in _AWKWARD],
        "größe (µm)": [date(2024, 1, 1 + n % 3) for n in range(size)],
        "image": [bool(n % 2) for n in range(size)],
    }
    collection.add_vectors([f"p{n}" for n in range(size)], np.arange(size, dtype=float)[:, None], annotations)
    collection.annotate(write("more.ttl", '<p0> <http://example.org/says?a=b> "x"@en, 1.50, "x" .'))
    found = collection.facets().facets
    assert len(found) >= 4
    for each in found:
        for value in each.values:
            assert len(passing(collection, chosen={each.term: value.key})) == value.images > 0, value


@settings(max_examples=30)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=6))
def test_a_range_keeps_the_numbers_within_it(tmp_path_factory, numbers):
    least, most = sorted(numbers[:2])
    with Collection(tmp_path_factory.mktemp("ranges"), create=True) as collection:
        names = [f"p{n}" for n in range(len(numbers))]
        collection.add_vectors(names, np.ones((len(names), 1)), {"x": numbers})
        assert passing(collection, ranges={"x": (least, most)}) == [
            name for name, number in zip(names, numbers, strict=True) if least <= number <= most
        ]
        assert sum(facet(collection, "x").histogram) == len(numbers)


def test_bad_choices_are_named(points):
    with refused(points, "Did you mean Dorsal"):
        points.facets(chosen={"view": "dorsel"})
    with refused(points, "There is no property 'viwe'"):
        points.facets(chosen={"viwe": "dorsal"})
    with refused(points, "finite number"):
        points.facets(ranges={"depth": (float("nan"), 3)})


def test_browse_sorts_and_pages(points):
    def names(**options):
        return [each.name for each in points.browse(**options).images]

    assert names() == ["p0", "p1", "p2", "p3", "p4", "p5"]
    assert names(sort="depth", descending=True) == ["p5", "p3", "p2", "p1", "p0", "p4"]
    assert names(sort="depth", has="view=dorsal", offset=1, limit=1) == ["p2"]
    assert names(named="P3") == ["p3"]
    assert points.browse(has="view=dorsal", limit=1).total == 3
    assert points.browse(limit=1).images[0].annotations["depth"] == 10
    with refused(points, "holds none"):
        points.browse(sort="host")


def test_details_tell_asserted_from_inferred(points):
    (kind,) = (each for each in points.details("p0").annotations if each.term == "ol:bottomType")
    assert [(each.key, each.fact.inferred) for each in kind.values] == [("ol:FineRipples", False), ("ol:Ripples", True)]
    assert kind.values[1].fact.because[0].value == "Fine ripples"


def test_details_put_a_scores_interval_beside_it(chips):
    write("votes.csv", "winner,loser\n" + "a,b\nb,c\nc,d\na,c\nb,a\n" * 3)
    best = chips.rate("votes.csv").scores[0]
    found = {each.term: each for each in chips.details(best.name).measurements}
    assert set(found) == {"ol:eloScore", "ol:comparisonCount", "ol:bradleyTerry"}
    assert (found["ol:eloScore"].value, found["ol:eloScore"].interval) == (best.elo, (best.elo_low, best.elo_high))
    assert (found["ol:eloScore"].share_below, found["ol:bradleyTerry"].error) == (0.75, best.standard_error)


def test_typed_text_is_read_as_a_cell_is(points):
    points.edit(
        "p0", {"length": Typed("12.5"), "code": Typed("007"), "host": Typed("1.10"), "day": Typed("2024-05-31")}
    )
    assert (
        points.annotations("p0").items()
        >= {"length": 12.5, "code": "007", "host": "1.10", "day": date(2024, 5, 31)}.items()
    )


def test_a_picture_keeps_its_shape_and_is_never_enlarged(collection):
    Image.fromarray(np.tile(np.arange(600, dtype=np.uint16) * 100, (300, 1))).save("ramp.png")
    collection.add("ramp.png")
    sizes = [Image.open(io.BytesIO(collection.picture("ramp", side=side))).size for side in (256, 300, 4096)]
    assert sizes == [(256, 128), (300, 150), (600, 300)]
    assert len(np.unique(Image.open(io.BytesIO(collection.picture("ramp", side=4096))))) == 256


def test_a_damaged_thumbnail_is_made_again(chips):
    whole = chips.picture("a")
    (kept,) = Path("collection/cache/thumbnails").iterdir()
    kept.write_bytes(whole[:100])
    assert chips.picture("a") == whole


def test_with_names_only_text_opens_no_file(chips):
    save_noise("secret.png", 9)
    with Collection(chips.path, names_only=True) as served:
        for call in (served.search, served.picture, served.details):
            with refused(chips, "no image in the collection"):
                call("secret.png")
        assert len(served.search(Path("secret.png"))) == 4


def test_an_edit_rewrites_only_the_columns_that_it_changes(points):
    points.facets()
    before = set(Path("collection/cache/columns").glob("*/*"))
    points.edit("p4", {"view": "ventral"})
    assert counts(facet(points, "view").values) == {"Dorsal": 3, "Ventral": 3}
    points.facets()
    assert len(set(Path("collection/cache/columns").glob("*/*")) - before) == 1
    points.add_vectors(["p0", "p6"], [[9.0, 0], [6.0, 0]])  # A new vector has a new row in every column.
    found = facet(points, "view", chosen={"bottomType": ["Fine ripples", None]})
    assert (counts(found.values), found.lacking) == ({"Dorsal": 2, "Ventral": 0}, 1)


def test_an_outside_file_that_changes_is_described_again(chips):
    for name in "ab":
        Path("query.png").write_bytes(Path(f"chips/{name}.png").read_bytes())
        assert chips.search("query.png")[0].name == f"chips/{name}.png"


def test_a_form_is_offered_known_terms_that_fit(points):
    offers = {each.term: each for each in points.offers()}
    assert (
        offers["ol:view"].values.items() >= {"ol:Dorsal": "Dorsal"}.items()
        and "ol:Rock" not in offers["ol:view"].values
    )
    assert offers["ol:bottomType"].values["ol:Rock"] == "Rock"
    assert offers["ol:shapeClass"].images == 0 and "ol:eloScore" not in offers
