"""On data sets that others made. They are not distributed, so these tests need ONTOLENS_DATA."""

import json
from pathlib import Path

import pytest


def mean_average_precision(cli, model, *arguments):
    return json.loads(cli("evaluate", *arguments, "--format", "json").out)["models"][model]["map"]


def test_anchors(cli, real_data):
    added = cli("add", "anchors", "--table", real_data / "ligophorus/labels.csv", "--map", "position=ol:view")
    assert "Descriptor: shape" in added.out
    search = ["search", "anchors", "bantingensis_01_ventral_right", "--has", "view=ventral", "--sheet", "top10.png"]
    found = json.loads(cli(*search, "--format", "json").out)
    assert found["candidates"] == 1059
    assert {hit["annotations"]["view"] for hit in found["hits"]} == {"Ventral"}
    assert sum(hit["annotations"]["species"] == "bantingensis" for hit in found["hits"]) >= 8
    assert Path("top10.png").is_file()
    protocol = ["anchors", "--relevant", "species,position", "--filter-by", "position", "--group", "specimen_id"]
    assert mean_average_precision(cli, "model2", *protocol) >= 0.58
    assert mean_average_precision(cli, "model3", *protocol, "--learn") >= 0.75


def test_seabed(cli, real_data):
    terms = ["--term", "Ripple 45°=ol:Ripples", "--term", "Ripple vertical=ol:Ripples"]
    added = cli("add", "seabed", "--table", real_data / "seafloor/labels.csv", "--map", "label=ol:bottomType", *terms)
    assert "Descriptor: texture" in added.out
    search = ["search", "seabed", "Posidonia_Sure.00001", "--where", "?image ol:bottomType ol:Ripples"]
    found = json.loads(cli(*search, "--format", "json").out)
    assert (found["candidates"], len(found["hits"])) == (120, 10)
    assert mean_average_precision(cli, "model1", "seabed", "--relevant", "label") >= 0.86
    assert mean_average_precision(cli, "model3", "seabed", "--relevant", "label", "--learn") >= 0.95


def test_silhouettes(collection, real_data):
    assert collection.add(table=real_data / "mpeg7/labels.csv").descriptor == "shape"
    assert collection.evaluate("label").models["model1"]["bulls_eye"] >= 0.87


def test_butterflies(collection, real_data):
    pytest.importorskip("transformers", reason="the deep extra is not installed")
    collection.add(table=real_data / "heliconius/labels.csv", descriptor="deep")
    protocol = {"relevant": "Species,Subspecies,View", "filter_by": "View", "group": "NHM_Specimen"}
    assert collection.evaluate(**protocol).models["model2"]["map"] >= 0.57
    assert collection.evaluate(**protocol, learn=True).models["model3"]["map"] >= 0.92


@pytest.mark.parametrize(
    "file", ["cmecs/cmecs.owl", "pizza/pizza.owl", "dwc/dwcterms-2016.rdf", "tdwg-lsid/TaxonName.rdf"]
)
def test_ontologies(points, real_data, file):
    count = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
    (before,) = points.sparql(count)
    added = points.annotate(real_data / "ontologies" / file).added
    (after,) = points.sparql(count)
    assert after["n"] - before["n"] >= 0.99 * added > 400
