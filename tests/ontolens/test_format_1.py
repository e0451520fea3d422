"""A format-1 collection of simulated images opens whole. Every later version must pass this, with these values.

They are the stored values, so they depend on no descriptor, metric or vocabulary staying as it was.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ontolens import Collection, Mark
from ontolens.files import content_hash
from ontolens.images.describing import DESCRIPTORS
from ontology import vocabulary

FROZEN = Path(__file__).parents[1] / "format_1/frozen"
STORED = {
    "s29": {
        "site": "B",
        "bottomType": "Made-up ripples",
        "note": "Corrected: é😀",
        "simulated": True,
        "ol:pixelSize": 0.25,
        "ol:eloScore": 1124.2691085162373,
        "ol:comparisonCount": 12,
        "ol:bradleyTerry": 1764.17773900357,
        "ol:complexity": 2225.1,
        "ol:complexityError": 191.5,
        "ol:edgeIntensity": 0.34841491725816903,
        "ol:lacunarity": 0.21427167086302945,
    },
    "s1": {"depth": 10.25, ":bottomTypeSuggested": "Sand", ":bottomTypeSuggestedConfidence": 0.7887},
    "mosaic@32,0": {"ol:easting": 500004, "ol:northing": 5999988, "ol:crs": "EPSG:32632", "ol:complexity": 1456.5},
}
SOURCES = {
    "../terms.ttl": 6,
    "../labels.csv": 112,
    "edits": 6,
    "metrics": 238,
    "ol:complexity": 102,
    "ol:eloScore": 180,
    ":bottomTypeSuggested": 12,
}


@pytest.fixture(params=["today", "later"])
def old(request, monkeypatch):
    if request.param == "later":
        texture, triples = DESCRIPTORS["texture"], list(vocabulary.triples())
        added = ("<urn:ontolens:vocabulary#Later>", "<http://www.w3.org/2000/01/rdf-schema#label>", '"Later"')
        monkeypatch.setitem(DESCRIPTORS, "texture", replace(texture, version=texture.version + 1))
        monkeypatch.setattr(vocabulary, "triples", lambda: [*triples, added])
        monkeypatch.setattr(vocabulary, "fingerprint", lambda: "later")
    with Collection(shutil.copytree(FROZEN, Path("copy")) / "collection") as opened:
        yield opened


def test_its_values(old):
    summary = old.info()
    assert (summary.images, summary.simulated, summary.ground_resolution, summary.sources) == (33, 33, 0.25, SOURCES)
    for name, values in STORED.items():
        assert values.items() <= old.annotations(name).items()
    assert "depth" not in old.annotations("s29")
    (site,) = (each.values[0].fact for each in old.details("s28").annotations if each.term == "ol:site")
    assert [(origin.source, origin.row) for origin in site.sources] == [("../labels.csv", 30)]
    assert len(old.names(has="bottomType=Ripples")) == 15
    assert old.sparql("ASK { :cruise1 :vessel/rdfs:label 'Fiction'@en }")
    (chip,) = old.sparql("SELECT ?wkt { ?i ol:name 'mosaic.tif@32,0' ; geo:hasGeometry/geo:asWKT ?wkt }").terms
    assert chip[0].startswith('"POLYGON((9.0 54.148032202, 9.0 54.147960301,')
    assert old.check().errors == []


def test_its_distances(old):
    plain = {"mosaic.tif@0,0": 0.2692404945798097, "images/s21.png": 0.27325810758576297}
    learned = {"images/s15.png": 0.06376456451818109, "images/s16.png": 0.14677672521333004}
    assert {hit.name: hit.distance for hit in old.search("s20", k=2, plain=True)} == pytest.approx(plain)
    assert {hit.name: hit.distance for hit in old.search("s20", k=2)} == pytest.approx(learned)
    with Collection("copy/own-vectors") as own:
        assert [(hit.name, hit.distance) for hit in own.search(vector=[0.1, 0])] == [("double", 1e-9), ("single", 0.4)]


def test_its_judgments_and_marks(old):
    study, summary = old.study(), old.info()
    assert (summary.judgments, summary.judgment_files) == ({"complexity": 181}, {"../votes.csv": 180})
    assert study.question == "Which simulated seabed is harder to search?"
    assert [study.judged_by(rater) for rater in ("r1", "r2", "r3")] == [84, 84, 1]
    assert old.all_marks() == [
        Mark("images/s3.png", "images/s4.png", True, "?image ol:bottomType ol:Benign"),
        Mark("outside/query.png", "images/s0.png", False, None),
    ]
    assert old.query_file(content_hash("copy/query.png")).data == Path("copy/query.png").read_bytes()


def test_work_goes_on(old):
    pytest.importorskip("rasterio")
    assert old.picture("mosaic@32,0") != old.picture("mosaic@0,0")
    assert (old.add("copy/images").added, len(old)) == (1, 34)  # The one that was removed, with its judgments.
    old.rate("copy/votes.csv")
    assert (old.study().judged_by("r1"), old.annotations("s29")["bottomType"]) == (90, "Made-up ripples")
    assert len(old.search("copy/query.png")) == 10
    assert old.check().errors == []
