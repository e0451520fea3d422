"""Names as people give them to files, through every way in and out."""

import csv
import io
import json
from pathlib import Path

import pytest
from helpers import save_noise

from ontolens import Collection
from ontology.terms import is_valid_iri

FILES = ["a b.PNG", "50%25 %.png", "#1.png", "[x](y){z}.png", "45°.Tif", "海底 Ω.png", "=1+1.png", "<b>&amp;.png"]
FILES += ['" } #.png', "it's; a,b.png", "e\u0301.png", "a?b=c.png", "back\\slash.png", "-k.png"]
NAMES = sorted(f"my chips/{each}" for each in FILES)


@pytest.fixture
def awkward(collection):
    for seed, name in enumerate(NAMES):
        save_noise(name, seed)
    collection.add("my chips")
    for name in NAMES:
        collection.edit(name, {"remark": f"=of {name}"})
    return collection


def remarks(collection):
    return {name: collection.annotations(name)["remark"] for name in collection.names()}


def test_they_are_shown_as_typed_and_have_valid_iris(awkward, cli):
    assert awkward.names() == NAMES
    rows = list(awkward.sparql("SELECT ?image ?name { ?image ol:name ?name }"))
    assert all(is_valid_iri(row["image"].value) for row in rows)
    assert sorted(row["name"] for row in rows) == NAMES
    for file in FILES:
        assert awkward.search(file).query == f"my chips/{file}"
    search = ["search", "collection", NAMES[0], "-k", 20, "--sheet", "sheet.png", "--format"]
    assert sorted(hit["name"] for hit in json.loads(cli(*search, "json").out)["hits"]) == NAMES[1:]
    table = list(csv.DictReader(io.StringIO(cli(*search, "csv").out)))
    assert sorted(row["name"] for row in table) == NAMES[1:]
    assert not any(row["remark"].startswith("=") for row in table)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "ttl", "nt", "rdf", "jsonld"])
def test_every_export_loads_again(awkward, suffix):
    awkward.export(file := Path(f"export.{suffix}"))
    with Collection("again", create=True) as again:
        again.add(table=file)
        assert remarks(again) == remarks(awkward) == {name: f"=of {name}" for name in NAMES}
