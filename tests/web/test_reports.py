import io
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from playwright.sync_api import expect
from studies import vote_rows, write_votes

from ontolens.web import limits


@pytest.fixture
def judged(ripples):
    fickle = [
        f"r4,c0,c{n},{winner}" for n in range(1, 11) for winner in (("left", "right") if n % 2 else ("right", "left"))
    ]
    ripples.rate(write_votes("votes.csv", vote_rows(range(0, 30, 4), 60) + fickle), shuffles=10)
    return ripples


def test_the_json_is_that_of_the_command_line(judged, serve, cli):
    client = serve(judged)
    printed = cli("evaluate", "collection", "--relevant", "bottomType", "--filter-by", "site", "-k", 3, "--format=json")
    assert client.get("/api/evaluation?relevant=bottomType&filter_by=site&k=3").json() == json.loads(printed.out)
    assert client.get("/api/ratings").json() == json.loads(cli("rate", "collection", "--format=json").out)
    strict = client.get("/api/ratings?min_consistency=0.1").json()
    assert any(each["left_out"] for each in strict["raters"])
    assert strict == json.loads(cli("rate", "collection", "--min-consistency", 0.1, "--format=json").out)
    assert client.get("/api/ratings").json() == strict


def test_reports_show_new_votes_and_marks_and_need_no_write_lock(judged, serve):
    client, study = serve(judged), judged.study()
    judged.mark("c0", "c1", True)
    assert client.get("/api/ratings").json()["judgments"] == 80
    assert client.get("/api/evaluation?marks=true").json()["queries"] == 1
    study.judge(study.next_pair("me"), "left", "me")
    judged.mark("c5", "c6", False)
    before = judged.info()
    with closing(sqlite3.connect(judged.path / "collection.sqlite")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        document = client.get("/api/ratings.html")
        assert client.get("/api/evaluation?marks=true").json()["queries"] == 2
    assert "<dt>Judgments</dt><dd>81</dd>" in document.text
    assert document.headers["content-security-policy"].startswith("default-src 'none'")
    assert judged.info() == before


def test_two_reports_at_once_are_those_made_alone(points, serve):
    def undated(document):
        """The figures hold the time, which has a fixed length."""
        return re.sub(r"data:image/svg[^\"]+", lambda found: found[0][-2000:] + str(len(found[0])), document)

    points.mark("p0", "p1", True)
    client, settings, alone = serve(points), dict(matplotlib.rcParams), io.BytesIO()
    points.evaluate(marks=True, report=alone)
    with ThreadPoolExecutor() as pool:
        documents = pool.map(client.get, ["/api/evaluation.html?marks=true"] * 4)
    assert {undated(each.text) for each in documents} == {undated(alone.getvalue().decode())}
    assert dict(matplotlib.rcParams) == settings


def test_a_large_comparison_samples_its_queries(ripples, serve, monkeypatch):
    monkeypatch.setattr(limits, "MOST_COMPARED_PAIRS", 300)
    notes = serve(ripples).get("/api/evaluation?relevant=bottomType").json()["notes"]
    assert "The queries are a sample of 10, from 30." in notes


def test_no_parameter_names_a_file(ripples, serve):
    files = {"report": "r.html", "figures": "f", "trec": "t", "qrels": "labels.csv", "queries": "labels.csv"}
    assert serve(ripples).get("/api/evaluation", params={"relevant": "site", **files}).json()["queries"] == 30
    assert not any(Path(name).exists() for name in ("r.html", "f", "t"))


def test_the_first_choice_is_that_of_the_study(collection, serve):
    annotations = {
        "genus": "AABB",
        "shape class": "UUVV",
        "view": ["dorsal", "ventral"] * 2,
        "Specimen ID": [1, 1, 2, 2],
    }
    annotations |= {"body part": ["Haptoral bar"] * 4, "length": [1.5, 1.5, 2.5, 3.5], "label": "abcd"}
    collection.add_vectors(list("abcd"), np.eye(4), {name: list(values) for name, values in annotations.items()})
    boxes = re.findall(r'"checkbox" name="(\w+)" value="(.+?)"( checked)?', serve(collection).get("/reports").text)
    assert {value for name, value, _ in boxes if name == "relevant"} == {"genus", "shapeClass", "view", "Specimen ID"}
    ticked = [f"{name}={value}" for name, value, is_ticked in boxes if is_ticked]
    assert ticked == ["relevant=shapeClass", "relevant=view", "filter_by=view", "group=Specimen ID"]


@pytest.mark.parametrize(("other", "first"), [("Species", "Species"), ("locality", "host")])
def test_a_class_is_first_sought_by_its_name_and_then_among_words(collection, serve, other, first):
    annotations = {"flag": [0, 1] * 3, "host": list("AAABBB"), other: list("xxyyzz")}
    collection.add_vectors(list("abcdef"), np.eye(6), annotations)
    assert re.findall(r'name="relevant" value="(\w+)" checked', serve(collection).get("/reports").text) == [first]


def test_pages_say_what_a_collection_lacks(collection, serve):
    client = serve(collection)
    for path, words in (("models", "Nothing says what is relevant yet"), ("complexity", "No judgments yet")):
        assert words in client.get("/reports").text
        assert words in client.get(f"/reports/{path}").text


def test_choosing_reading_and_downloading_reports(judged, serve, page):
    judged.mark("c0", "c1", True, where="?image ol:bottomType ol:Benign")
    page.goto(f"{serve(judged).base_url}/reports")
    report, show = page.frame_locator("iframe"), page.get_by_role("button", name="Show the report").first
    page.get_by_label("Hits marked in the search").check()
    show.click()
    expect(report.get_by_role("heading", name="Model 1 against Model 2")).to_be_visible(timeout=60_000)
    assert page.url.endswith("/reports/models?marks=true&k=10")
    expect(report.locator("dd").first).to_have_css("font-weight", "600")  # The policy lets its style through.
    with page.expect_download() as download:
        page.get_by_role("link", name="Download HTML").click()
    assert "Unjudged share of the top 10" in download.value.path().read_text("utf-8")
    with page.expect_download() as download:
        report.get_by_role("link", name="Save comparison.csv").click()
    assert download.value.path().read_text("utf-8-sig").startswith("Measure,Model 1,Model 2")

    page.get_by_role("link", name="Complexity study").click()
    expect(report.get_by_role("heading", name="Scores by site")).to_be_visible(timeout=60_000)
    expect(report.get_by_text("“Leave out inconsistent raters” leaves such raters out.")).to_be_visible()
    assert page.errors == []

    judged.edit(["c0", "c1"], {"site": ["A", "B"]})
    page.goto(page.url.replace("complexity", "models?relevant=bottomtype&group=ol:site"))
    expect(page.get_by_role("alert")).to_contain_text("“Hold out together” puts them all in one group", timeout=60_000)
    expect(page.locator("[name=relevant][value=bottomType]")).to_be_checked()
    page.locator("[name=relevant][value=bottomType]").uncheck()
    show.click()
    expect(page.locator("form").get_by_role("alert")).to_contain_text("Tick a property")
    assert "status of 400" in page.errors.pop()  # Chromium logs every refusal.
