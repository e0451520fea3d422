"""Each recipe of the SPARQL cookbook gives the answer that plain Python gives."""

import re
from collections import Counter, defaultdict
from itertools import combinations
from math import hypot
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

import pytest

from ontolens import Collection, Iri

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/vocabulary.md").read_text("utf-8")
RECIPES = dict(re.findall(r"### (.*?)\n.*?```sparql cookbook\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("cookbook") / "survey", create=True) as created:
        created.add(table=ROOT / "data/survey/labels.csv", pixel_size=0.05)
        created.measure()
        created.rate(ROOT / "data/survey/judgments.csv")
        created.predict()
        yield created


@pytest.fixture(scope="module")
def expected(survey):
    """The rows of each recipe."""
    chips = {name: survey.annotations(name) for name in survey.names()}
    distance = {(name, hit.name): hit.distance for name in chips for hit in survey.search(name, k=99)}

    def types_in(annotations):
        found = annotations.get("bottomType", [])
        return {survey.term(each).value.partition("#")[2] for each in ([found] if isinstance(found, str) else found)}

    asserted = {name: types_in(chip) for name, chip in chips.items()}
    types = {name: asserted[name] | types_in(survey.annotations(name, inferred=True)) for name in chips}
    sites, bands = defaultdict(dict), defaultdict(list)
    for name, chip in chips.items():
        sites[chip["site"]][name] = chip["ol:complexity"]
        bands[chip["range"] // 10 * 10].append(chip["ol:edgeIntensity"])
    rippled = [name for name in chips if "Ripples" in types[name]]
    scores = {each.name: each for each in survey.ratings().scores}
    base = scores["chips/chip-011.png"]

    def nearest(query, names):
        return sorted(((name, distance[query, name]) for name in names), key=lambda each: each[1])[:3]

    unlike = [(*pair, distance[pair]) for pair in combinations(chips, 2) if not types[pair[0]] & types[pair[1]]]
    return {
        "Count by type": Counter(each for name in chips for each in types[name]).items(),
        "Mixed bottoms": [(name, len(each)) for name, each in asserted.items() if len(each) > 1],
        "What lacks a value": [(f"chips/chip-0{n}.png",) for n in range(16, 21)],
        "One type and not another": [(name,) for name in rippled if not asserted[name] & {"Coral", "Bioturbation"}],
        "Complex ripples like this chip": nearest(
            "chips/chip-004.png", [name for name in rippled if chips[name]["ol:complexity"] > 1100]
        ),
        "The nearest at other sites": nearest("chips/chip-002.png", chips.keys() - sites["B"].keys()),
        "Look-alikes that share no type": sorted(unlike, key=lambda each: each[2])[:3],
        "Complexity by site": [(site, mean(each.values()), len(each)) for site, each in sites.items()],
        "The most complex at each site": [(site, max(each, key=each.get)) for site, each in sites.items()],
        "Clearly more complex than this chip": [
            (name,)
            for name, each in scores.items()
            if each.bradley_terry - base.bradley_terry > 2 * hypot(each.standard_error, base.standard_error)
        ],
        "A metric in bands of range": [(band, mean(each)) for band, each in bands.items()],
        "How a value was computed": [
            (each.term.removeprefix("ol:"), each.method)
            for each in survey.details("chip-001").measurements
            if each.term in ("ol:edgeIntensity", "ol:eloScore")
        ],
    }


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(survey, expected, title):
    def plain(value):
        return unquote(re.sub("^urn:ontolens:(image/|.*#)", "", value.value)) if isinstance(value, Iri) else value

    assert expected.keys() == RECIPES.keys()
    rows = sorted(tuple(map(plain, row.values())) for row in survey.sparql(RECIPES[title]))
    assert rows and rows == [pytest.approx(row) for row in sorted(expected[title])]
