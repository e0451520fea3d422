"""Each rewording is held to the library's real message, so that neither changes alone."""

import pytest
from helpers import write

from ontology.namespaces import OL

RIPPLES = f"{OL}Ripples"
PREFIXES = "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix x: <http://example.org/> ."


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"depth": ["1,5"]}, "'depth' holds numbers, written as in 12.5, and '1,5' is not one."),
        ({"simulated": ["maybe"]}, "ol:simulated takes true or false."),
    ],
)
def test_a_refused_edit_speaks_of_no_table(points, serve, values, message):
    answer = serve(points).patch("/api/annotations", json={"images": ["p0"], "values": values})
    assert answer.json() == {"detail": message}


def test_a_shared_label_names_its_terms_and_no_option(points, serve):
    twins = "".join(f'x:{each} rdfs:label "Twin" ; rdfs:subClassOf <{RIPPLES}> . ' for each in "AB")
    points.annotate(write("twins.ttl", PREFIXES + twins))
    answer = serve(points).patch("/api/annotations", json={"images": ["p0"], "values": {"bottomType": ["Twin"]}})
    message = answer.json()["detail"]
    assert message.startswith("'Twin'")
    assert "--" not in message


def test_a_name_is_never_taken_for_a_file_nor_a_field_for_an_option(points, serve):
    client = serve(points)
    assert client.get("/api/search?like=zebra").json() == {"detail": "'zebra' names no image in the collection."}
    mark = {"like": "p0", "image": "p1", "relevant": True, "pixel_size": -1}
    assert client.put("/api/marks", json=mark).json()["detail"].startswith("The pixel size is the side of a pixel")
