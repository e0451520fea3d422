import csv
import io
from pathlib import Path

import pytest
from helpers import save_noise, write
from PIL import Image


def names(response):
    assert response.status_code == 200, response.text
    return [each["name"] for each in response.json().get("hits") or response.json().get("images", [])]


def test_a_search_gives_what_the_python_api_does(ripples, serve):
    found = (
        serve(ripples)
        .get("/api/search", params={"like": "c3", "pick": "site=A", "span": "strength=0.2..", "k": 4})
        .json()
    )
    expected = ripples.search("c3", has=["site=A", "strength>=0.2"], k=4)
    assert found["hits"] == [{key: hit[key] for key in found["hits"][0]} for hit in expected.to_dict()["hits"]]
    assert (found["candidates"], len(found["hits"])) == (expected.candidates, 4)
    assert str(Path.cwd()) not in str(found)


def test_a_vector_can_be_the_query(points, serve):
    client = serve(points)
    assert names(client.post("/api/search?pick=view=dorsal&k=2", json={"vector": [4.9, 0]})) == ["p5", "p2"]
    assert "dimension" in client.post("/api/search", json={"vector": [1]}).json()["detail"]


def test_the_shown_sparql_is_the_filter(points, serve):
    client, chosen = serve(points), {"pick": ["view=dorsal", "view=", "bottomType=Ripples", "bottomType=Silt"]}
    sparql = client.get("/api/facets", params=chosen).json()["sparql"]
    assert names(client.get("/api/images", params=chosen)) == ["p0", "p2", "p4"] == points.names(where=sparql)
    assert names(client.get("/api/images", params={"where": sparql, "span": "depth=..10"})) == ["p0"]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/api/search", "either like"),
        ("/api/search?like=p9", "no image in the collection"),
        ("/api/search?like=p1&k=0", "k:"),
        ("/api/images?pick=view", "PROPERTY=VALUE"),
        ("/api/images?span=depth=deep", "two numbers"),
        ("/api/images?span=depth=nan..", "finite"),
        ("/api/facets?where=?image ol:view", "syntax error"),
        ("/api/images?limit=100000", "limit:"),
        ("/api/thumbnail?name=p1", "has no image file"),
    ],
)
def test_bad_requests_name_their_cause(points, serve, address, message):
    response = serve(points).get(address)
    assert response.status_code in (400, 422) and message in response.json()["detail"]


def test_only_the_collections_images_are_served(chips, serve):
    save_noise("secret.png", 9)
    client = serve(chips)
    assert Image.open(io.BytesIO(client.get("/api/thumbnail?name=a").content)).size == (256, 256)
    for name in ("secret.png", Path("secret.png").resolve(), "chips/../secret.png", "../collection/collection.sqlite"):
        for address in ("thumbnail?name=", "picture?name=", "image?name=", "search?like=", "search.csv?like="):
            assert "no image in the collection" in client.get(f"/api/{address}{name}").json()["detail"]


def test_a_picture_is_not_sent_twice(chips, serve):
    client = serve(chips)
    tag = client.get("/api/picture?name=a").headers["ETag"]
    assert client.get("/api/picture?name=a", headers={"If-None-Match": tag}).status_code == 304
    assert client.get("/api/picture?name=b", headers={"If-None-Match": tag}).status_code == 200


def test_downloads_keep_text_as_text(points, serve, cli):
    points.edit("p1", {"host": "=1+1"})
    client = serve(points)
    hits = client.get("/api/search.csv?like=p0&pick=view=ventral").content.decode("utf-8-sig")
    assert hits == cli("search", points.path, "p0", "--has", "view=ventral", "--format", "csv").out
    rows = list(
        csv.DictReader(io.StringIO(client.get("/api/images.csv?pick=view=ventral").content.decode("utf-8-sig")))
    )
    assert [(row["name"], row["host"]) for row in rows] == [("p1", "'=1+1"), ("p3", "007")]


def test_an_edit_takes_names_or_the_filter(points, serve):
    client = serve(points)
    client.patch("/api/annotations", json={"images": ["p0", "p1"], "values": {"depth": ["7"], "view": []}})
    assert points.names(has="depth<8") == ["p0", "p1"] and points.names(has="view=ventral") == ["p3"]
    edited = client.patch("/api/annotations?pick=view=", json={"images": "filtered", "values": {"site": ["North"]}})
    assert edited.json()["images"] == 3 and points.names(has="site=North") == ["p0", "p1", "p4"]


@pytest.mark.parametrize(
    ("values", "message"), [({"depth": ["deep"]}, "deep"), ({"ol:eloScore": ["1"]}, "cannot be edited")]
)
def test_a_bad_edit_changes_nothing(points, serve, values, message):
    before = points.info().revision
    response = serve(points).patch("/api/annotations", json={"images": ["p0"], "values": {"host": ["x"], **values}})
    assert message in response.json()["detail"] and points.info().revision == before


def test_a_suggestion_is_stored_only_when_accepted(ripples, serve):
    ripples.edit("c28", {"bottomType": None})
    client, accept = serve(ripples), {"image": "c28", "property": "bottomType", "least": 0.5}
    assert client.get("/api/suggestion?like=c28&property=bottomType").json()["suggestion"]["value"] == "Ripples"
    assert "bottomType" not in ripples.annotations("c28")
    assert client.post("/api/suggestion", json=accept).json()["suggestion"]["is_accepted"]
    (kind,) = (each for each in ripples.details("c28").annotations if each.term == "ol:bottomType")
    assert kind.values[0].is_suggested
    assert client.post("/api/suggestion", json=accept | {"image": "c1"}).status_code == 409


def test_a_suggestion_holds_out_whole_specimens(collection, serve):
    kinds = {"species": list("ab") * 10, "Specimen no.": [f"s{n % 10}" for n in range(20)]}
    collection.add_vectors([f"p{n}" for n in range(20)], [[n % 2, n / 100] for n in range(20)], kinds)
    client = serve(collection)
    found = client.get("/api/suggestion?like=p0&property=species").json()
    assert found["group"] == "Specimen no." and "p10" not in found["suggestion"]["neighbours"]
    assert "Give --group 'Specimen no.'." in collection.suggest("species", "p0").notes[-1]
    assert collection.suggest("species", "p0", has="name=" + ",".join(f"p{n}" for n in range(10))).notes == []
    assert collection.suggest("species").notes[-1] == "Every image has a species already. None looks wrong."


def test_a_few_examples_of_each_class_are_enough_for_the_menu(collection, serve):
    columns = {"species": list("abcde") * 2, "voucher": list("vvwwxxyyzz"), "serial": list("0123456789")}
    collection.add_vectors([f"p{n}" for n in range(10)], [[n] for n in range(10)], columns)
    assert [each["name"] for each in serve(collection).get("/api/properties").json() if each["is_class"]] == ["species"]


def test_an_edit_is_undone_once_and_only_while_it_is_kept(points, serve, monkeypatch):
    monkeypatch.setattr("ontolens.web.routes.images.MOST_UNDOS", 2)
    client = serve(points)
    edits = [
        client.patch("/api/annotations", json={"images": ["p0"], "values": {"depth": [depth]}}).json()["edit"]
        for depth in "123"
    ]
    assert [client.delete(f"/api/edits/{edits[n]}").status_code for n in (2, 2, 1, 0)] == [200, 404, 200, 404]
    assert points.annotations("p0")["depth"] == 1


def test_changes_from_the_command_line_show_without_a_restart(chips, serve, cli):
    client = serve(chips)
    assert len(names(client.get("/api/images"))) == 4 and client.get("/api/facets").json()["facets"] == []
    save_noise("chips/e.png", 5)
    cli("add", chips.path, "chips", "--table", write("labels.csv", "file,site\nchips/e.png,North\n"))
    cli("remove", chips.path, "b")
    assert client.get("/api/facets").json()["facets"][0]["values"][0]["label"] == "North"
    assert sorted(names(client.get("/api/search?like=a"))) == ["chips/c.png", "chips/d.png", "chips/e.png"]
