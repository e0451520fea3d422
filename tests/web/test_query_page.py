"""The query page, its examples, and the page on the API."""

import json
import re
import shlex
from pathlib import Path
from urllib.parse import quote

import pytest
from helpers import write
from playwright.sync_api import expect

from ontolens import Collection

RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?image }"


def answered_examples(client):
    """Their titles."""
    examples = client.get("/api/sparql/examples").json()
    for example in examples:
        table = client.post("/api/sparql/table", json={"query": example["query"]}).json()
        assert table.get("rows") and table["boolean"] is not False and not table["notes"], (example, table)
    return [example["title"] for example in examples]


def test_every_example_has_an_answer(points, serve):
    points.rate(write("votes.csv", "winner,loser\np0,p1\np1,p2\np0,p2\n"))
    titles = answered_examples(serve(points))
    assert {"The hierarchy of bottom type", "The highest Elo scores, with their intervals"} <= set(titles)


@pytest.mark.parametrize("annotations", [None, {'say "what"': ['" } #\n    x', "<b>"], "size": [1, None]}])
def test_examples_suit_a_bare_collection_and_awkward_names(collection, serve, annotations):
    client = serve(collection)
    assert answered_examples(client) == ["Every property in use"]
    collection.add_vectors(['a" } # \\ é', "b"], [[0, 0], [1, 1]], annotations)
    assert len(answered_examples(client)) == (10 if annotations else 4)


def test_a_table_of_simulated_data_says_so(points, serve):
    with Collection("collection") as collection:
        collection.edit("p0", {"simulated": True})
    assert "simulated" in serve(points).post("/api/sparql/table", json={"query": "ASK {}"}).json()["notes"][0]


def test_the_query_page(chips, serve, page):
    chips.edit("a", {"remark": "<b>=bold</b>"})
    client = serve(chips, timeout=600)

    def run(query):
        page.fill("#query", query)
        page.keyboard.press("Control+Enter")

    page.goto(f"{client.base_url}/sparql")
    expect(page.locator("#results h2")).to_have_text("4 rows", timeout=20_000)
    page.locator("#results img").first.evaluate("(image) => image.decode()")
    assert page.get_attribute("#results a", "href").startswith("/image?name=chips%2F")
    page.get_by_role("link", name="(ASK)").click()
    page.get_by_text("Yes", exact=True).wait_for()

    query = "SELECT ?kind ?remark (1 + 1 AS ?n) { ?image a ?kind ; :remark ?remark OPTIONAL { ?image :remarc ?x } }"
    page.goto(f"{client.base_url}/sparql#query={quote(query)}")
    page.get_by_text("Did you mean :remark?").wait_for()
    assert page.locator("#results td").all_inner_texts() == ["ol:Image", "<b>=bold</b>", "2"]
    assert page.inner_text("#status").startswith("Took")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert Path(download.value.path()).read_text("utf-8").startswith("\ufeffkind,remark,n\n")

    run("SELECT * { ?a ?b ?c . ?d ?e ?f } LIMIT 2000")
    page.get_by_text("The first 500 of 2,000 rows").wait_for()
    assert page.locator("#results tbody tr").count() == 500
    page.go_back()
    page.get_by_text("1 row", exact=True).wait_for()
    assert page.input_value("#query") == query

    run(RUNAWAY)
    page.get_by_text("Running for").wait_for()
    page.click("#stop")
    page.get_by_text("Stopped after").wait_for()
    assert page.errors == []

    run("SELECT * {\n  ?a zz:b ?c\n}")
    page.get_by_text("line 2, column 6: the prefix zz: is unknown").wait_for()
    assert (
        page.evaluate("(({value, selectionStart, selectionEnd}) => value.slice(selectionStart, selectionEnd))(query)")
        == "zz:b"
    )
    assert ["400" in each for each in page.errors] == [True]
    page.errors.clear()


def test_the_description_is_true_to_the_refusals(points, serve):
    client = serve(points)
    description = client.get("/openapi.json").json()
    schemas = description["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(.*?)"', json.dumps(description))) <= schemas.keys()
    assert description["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    stated = description["paths"]["/api/sparql/table"]["post"]["responses"]["422"]["content"]["application/json"]
    assert stated["schema"]["$ref"].endswith("/Refusal") and schemas["Refusal"]["required"] == ["detail"]
    response = client.post("/api/sparql/table", json={})
    assert (response.status_code, response.json()) == (422, {"detail": "query: Field required."})


def test_the_api_page_shows_every_route_with_an_example_that_fits(points, serve, page):
    client = serve(points)
    paths = client.get("/openapi.json").json()["paths"]
    page.goto(f"{client.base_url}/api")
    assert sorted(page.locator("summary > code").all_inner_texts()) == sorted(
        path for path in paths for _ in paths[path]
    )
    route = page.locator("details", has_text="/api/sparql/table")
    route.locator("summary").click()
    assert {"query required", "rows", "kind"} <= set(route.locator(".fields code").all_inner_texts())
    _, _, method, address, _, header, _, body = shlex.split(route.locator("pre").inner_text().replace("\\\n", ""))
    assert client.request(method, address, content=body, headers=[header.split(": ")]).json()["total"] == 6


@pytest.mark.parametrize(
    ("address", "call", "reason"),
    [("/sparql", "**/api/sparql/table", "builds a store"), ("/", "**/api/facets", "fills its cache")],
)
@pytest.mark.slow
def test_a_long_wait_is_explained_until_it_ends(points, serve, page, address, call, reason):
    held = []
    page.route(call, lambda route: held.append(route))
    page.goto(str(serve(points).base_url.join(address)))
    expect(page.locator("#messages")).to_contain_text(reason, timeout=20_000)
    held[0].continue_()
    expect(page.get_by_text("Still working")).to_have_count(0, timeout=20_000)
