"""The owner's routes and pages."""

import re
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from starlette.datastructures import URL
from studies import vote_rows, write_votes

from ontolens.web.rater_links import RaterLink, rater_link

RIPPLED = "?image ol:bottomType ol:Ripples"


def test_creating_and_changing_a_study(serve, ripples):
    client = serve(ripples)
    made = client.post("/api/studies", json={"name": "Search effort", "images": {"where": RIPPLED}})
    assert (made.status_code, made.json()["name"], made.json()["images"]) == (201, "search_effort", 20)

    def change(**settings):
        outline = client.patch("/api/studies/search_effort", json=settings).raise_for_status().json()
        return outline["images"], outline["all_images"], outline["choice"]

    assert change(choice="chosen") == (20, False, "chosen")
    assert change(images={}) == (30, True, "chosen")
    assert change(images={"where": RIPPLED, "sample": 5}) == (5, False, "chosen")
    before = client.get("/api/studies").json()
    for settings, status, message in [
        ({"name": "search-effort"}, 409, "already a study"),
        ({"name": "a/b"}, 400, "A study's name"),
        ({"name": "new", "question": " "}, 422, "question"),
        ({"name": "new", "repeat_share": 5}, 400, "from 0 to 1"),
        ({"name": "new", "images": {"sample": 1}}, 400, "two images or more"),
        ({"name": "new", "images": {"where": "?image ol:site 'Z'"}}, 400, "would have 0"),
        ({"name": "new", "images": {"where": "?image ol:sight 'A'"}}, 400, "ol:sight is not a known term"),
        ({"name": "new", "images": {"filter": RIPPLED}}, 422, "filter"),
    ]:
        answer = client.post("/api/studies", json=settings)
        assert (answer.status_code, message in answer.json()["detail"]) == (status, True), answer.text
    assert client.patch("/api/studies/new", json={}).status_code == client.get("/studies/new").status_code == 404
    early = client.post("/api/studies/search_effort/prediction")
    assert (early.status_code, "has no judgments" in early.json()["detail"]) == (400, True)
    assert client.get("/api/studies").json() == before


@pytest.mark.parametrize(
    ("server", "owner", "origin", "is_local"),
    [
        ("http://127.0.0.1:80", "http://localhost:80/", "http://localhost:80", True),
        ("http://ship.invalid:80", "http://[::1]:80/", "http://ship.invalid:80", False),
        ("http://ship.invalid:80", "https://proxy.invalid/", "https://proxy.invalid", False),
    ],
)
def test_the_raters_link_is_one_that_others_can_open(server, owner, origin, is_local):
    site = SimpleNamespace(address=server, needs_token=True, keys=SimpleNamespace(rater_token=len))
    assert rater_link(site, URL(owner), "été") == RaterLink(f"{origin}/judge/%C3%A9t%C3%A9?token=3", is_local)


def test_from_a_search_to_a_finished_study(serve, page, ripples):
    client = serve(ripples)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{client.base_url}/studies?{urlencode({'where': RIPPLED})}")
    expect(page.locator("[name=where]")).to_have_value(RIPPLED)
    page.fill("[name=study]", "Search effort")
    page.fill("[name=question]", "Which is harder?")
    page.check("[name=sampled]")
    page.fill("[name=sample]", "8")
    page.get_by_role("button", name="Create study").click()
    expect(page.locator("#verdict")).to_contain_text("0 of 8", timeout=30_000)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toasts")).to_contain_text("copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{client.base_url}/judge/search_effort"

    rows = [f"{row},true" for row in vote_rows(range(30), 900, raters=("rater 1", "rater 2"))]
    ripples.rate(write_votes("votes.csv", rows, "rater,left,right,winner,simulated"), study="search effort", shuffles=5)
    page.get_by_label("The whole collection").check()
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("#verdict h2")).to_have_text("Reliable enough to stop", timeout=30_000)
    expect(page.locator("#marks")).to_have_text("Simulated raters")
    expect(page.locator("#raters tbody tr")).to_have_count(2)
    expect(page.locator("#ends img")).to_have_count(12)
    assert ripples.study("search effort").question == "Which is harder?"

    expect(page.locator("#by-estimate")).to_be_hidden()
    page.get_by_role("button", name="Predict for every image").click()
    expect(page.locator("#predicted")).to_contain_text(":search_effortEstimateError for 30 images", timeout=30_000)
    page.get_by_role("link", name="Browse by estimate").click()
    expect(page.get_by_label("Sort").locator(":checked")).to_have_text("Sort by search effort estimate")
    expect(page.locator(".tile").first).to_contain_text(re.compile(r"c2\d"))


def test_the_form_offers_the_default_name_until_it_is_taken(ripples, serve, page):
    ripples.study("effort").configure(question="Which is harder?")
    page.goto(f"{serve(ripples).base_url}/studies")
    expect(page.locator("[name=study]")).to_have_value("complexity")
    page.get_by_role("button", name="Create study").click()
    page.get_by_role("link", name="Studies").click()
    expect(page.locator(".study")).to_have_count(2)
    page.wait_for_load_state()
    expect(page.locator("[name=study]")).to_have_value("")
