import base64
import csv
import json
import re
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import refused, write
from studies import HEADER, values_of, vote_rows, write_votes

from ontolens import Collection, OntolensError, Pair, rate

HARD_RIPPLES = "?image ol:bottomType ol:Ripples ; {} ?e FILTER(?e > 1100)"


def elo_by_name(ratings):
    return {each.name: each.elo for each in ratings.scores}


def test_scores_are_triples_that_a_search_can_use(ripples, cli):
    write_votes("votes.csv", vote_rows(range(0, 30, 2), 600))
    found = json.loads(cli("rate", "collection", "--judgments", "votes.csv", "--format", "json").out)
    assert [each["name"] for each in found["raters"]] == ["r1", "r2", "r3"]
    assert sum(each["comparisons"] for each in found["scores"]) == 1200
    for key, prop in {
        "elo": "eloScore",
        "elo_low": "eloLow",
        "elo_high": "eloHigh",
        "comparisons": "comparisonCount",
        "bradley_terry": "bradleyTerry",
        "standard_error": "bradleyTerryError",
    }.items():
        assert values_of(ripples, f"ol:{prop}") == {each["name"]: each[key] for each in found["scores"]}
    hard = {each["name"] for each in found["scores"] if each["elo"] > 1100}
    assert {hit.name for hit in ripples.search("c1", where=HARD_RIPPLES.format("ol:eloScore"))} == hard
    assert 3 <= len(hard) <= 7
    header = cli("search", "collection", "c1", "--has", "comparisonCount>1").out.splitlines()[1]
    assert ("ol:eloScore" in header, "ol:comparisonCount" in header, "ol:eloLow" in header) == (True, True, False)

    alone = list(csv.DictReader(cli("rate", "--judgments", "votes.csv", "--format", "csv").out.splitlines()))
    assert [float(each["elo"]) for each in alone] == [each["elo"] for each in found["scores"]]
    revision = ripples.info().revision
    assert "600 already known" in cli("rate", "collection", "--judgments", "votes.csv").out
    assert ripples.info().revision == revision


def test_only_the_largest_group_is_scored_until_they_are_linked(ripples):
    ratings = ripples.rate(write_votes("a.csv", vote_rows(range(4), 40)))
    ratings = ripples.rate(write_votes("b.csv", vote_rows(range(10, 16), 40)))
    assert ratings.unlinked == [[f"chips/c{n}.png" for n in range(4)]]
    assert "4 images, in 1 group never compared" in ratings.notes[0]
    assert (
        ripples.names(has="eloScore") == ripples.names(has="bradleyTerry") == [f"chips/c{n}.png" for n in range(10, 16)]
    )
    assert len(ripples.rate(write_votes("c.csv", ["r1,c0,c10,right"])).scores) == 10


def test_chosen_pairs_feed_bradley_terry_but_not_elo(ripples):
    before = ripples.rate(write_votes("random.csv", vote_rows(range(8), 200)))
    after = ripples.rate(write_votes("chosen.csv", ["r1,c0,c7,left"] * 40 + ["r1,c20,c0,left"]), drawn="chosen")
    assert elo_by_name(after) == elo_by_name(before) | {"chips/c20.png": None}
    assert after.reliability == before.reliability
    assert (
        values_of(ripples, "ol:bradleyTerry")["chips/c0.png"] > values_of(ripples, "ol:eloScore")["chips/c0.png"] + 100
    )
    assert rate("chosen.csv", drawn="chosen", report="chosen.html").scores[0].elo is None


def test_inconsistent_raters_are_flagged_and_left_out_only_on_request(ripples):
    steady = [f"steady,c{n},c{n + 1},right" for n in range(12)] * 2
    fickle = [f"fickle,c{n},c{n + 1},{side}" for side in ("left", "right", "left") for n in range(6)]
    brief = ["brief,c0,c5,left", "brief,c5,c0,left"]
    ratings = ripples.rate(write_votes("votes.csv", steady + fickle + brief))
    assert [(each.self_consistency, each.repeats, each.flagged) for each in ratings.raters] == [
        (1, 12, False),
        (-1, 12, True),
        (-1, 1, False),
    ]
    assert (ratings.judgments, ratings.without_flagged.raters) == (44, ["fickle"])
    assert [(each.correlation, each.pairs) for each in ratings.agreement] == [(pytest.approx(-1), 6)]
    without = ripples.rate(min_consistency=0.5)
    assert values_of(ripples, "ol:eloScore") == elo_by_name(without) != elo_by_name(ratings)
    assert [each.elo for each in without.scores] == [
        each.elo for each in rate(write_votes("rest.csv", steady + brief)).scores
    ]
    assert without.without_flagged == ratings.without_flagged
    assert ripples.rate().scores == ratings.scores
    with pytest.raises(OntolensError, match="leaves out every rater"):
        rate(write_votes("fickle.csv", fickle), min_consistency=0.5)


def test_another_study_has_properties_and_settings_of_its_own(ripples):
    write_votes("votes.csv", vote_rows(range(12), 200))
    other = ripples.rate("votes.csv", study="Mine Risk", k=8, start=0)
    assert (values_of(ripples, ":mine_riskEloScore"), values_of(ripples, "ol:eloScore")) == (elo_by_name(other), {})
    assert np.mean(list(elo_by_name(ripples.rate("votes.csv")).values())) == pytest.approx(1000)
    assert ripples.rate(study="mine risk").scores == other.scores
    assert ripples.predict(study="mine risk").property == ":mine_riskEstimate"
    ripples.export("out.csv")
    assert ripples.annotate("out.csv").added == 0
    assert ripples.info().judgments == {"complexity": 200, "mine_risk": 200}


def test_removing_an_image_scores_the_others_again(ripples):
    rows = vote_rows(range(8), 100)
    ripples.rate(write_votes("votes.csv", rows), k=20)
    ripples.remove("c3")
    expected = rate(write_votes("rest.csv", [row for row in rows if "c3" not in row]), k=20)
    assert values_of(ripples, "ol:eloScore") == {
        f"chips/{name}.png": elo for name, elo in elo_by_name(expected).items()
    }
    assert (ripples.outdated(), ripples.info().judgments) == ([], {"complexity": 100})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "--k takes a positive"),
        ({"shuffles": 2.5}, "whole number"),
        ({"min_consistency": float("nan")}, "from -1 to 1"),
        ({"study": "a> b"}, "study's name"),
        ({"report": "report.pdf"}, "--figures"),
        ({"report": "nowhere/report.html"}, "does not exist"),
        ({"report": "report.html", "by": "sight"}, "no property 'sight'"),
        ({"map": {"left": "lft"}}, "Did you mean left"),
        ({"map": {"who": "rater"}}, "no column 'who'"),
    ],
)
def test_bad_options_change_nothing(ripples, options, message):
    with refused(ripples, message):
        ripples.rate(write_votes("votes.csv", vote_rows(range(5), 9)), **options)


def test_nothing_to_rate(ripples, cli):
    assert "has no judgments" in cli("rate", "collection", status=1).err
    assert "Nothing to rate" in cli("rate", status=1).err
    assert "missing.csv: No such file" in cli("rate", "--judgments", "missing.csv", status=1).err


def test_the_report_is_whole_in_one_file_and_keeps_text_as_text(ripples):
    ripples.edit("c3", {"site": "$\\frac <i>海"})
    ripples.measure()
    rows = [f"{row},true" for row in vote_rows(range(30), 600, raters=["<script>x</script>", "=1+1"])]
    ratings = ripples.rate(
        write_votes("votes.csv", rows, f"{HEADER},simulated"), report="report.html", figures="figures"
    )
    page = Path("report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "Simulated data" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:"}
    drawings = [
        base64.b64decode(each).decode() for each in re.findall(r'src="data:image/svg\+xml;base64,([^"]*)', page)
    ]
    texts = ["".join(ElementTree.fromstring(each).itertext()) for each in drawings]
    assert len(texts) == 5
    assert all("Simulated data" in each for each in texts)
    assert "$\\frac <i>海" in texts[2]
    for name in ("samples", "ranking", "groups", "metrics", "sweep"):
        assert Path(f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Path(f"figures/{name}.svg").read_text("utf-8") in drawings

    def table(name):
        return list(csv.DictReader(Path(f"figures/{name}-simulated.csv").read_text("utf-8-sig").splitlines()))

    assert table("raters")[1]["name"] == "'=1+1"
    edges, elo = values_of(ripples, "ol:edgeIntensity"), elo_by_name(ratings)
    r_squared = np.corrcoef([(elo[name], edges[name]) for name in elo], rowvar=False)[0, 1] ** 2
    assert float(table("metric-fits")[0]["r_squared"]) == pytest.approx(r_squared)
    assert float(next(row for row in table("sweep") if row["width_m"] == "1.5")["r_squared"]) == pytest.approx(
        r_squared
    )
    assert r_squared > 0.7


def test_a_report_needs_neither_files_nor_sites_nor_many_judgments(points):
    points.edit(["p0", "p1"], {"bottom type": None})
    points.rate(write("votes.csv", "left,right,winner\np0,p1,same"), report="report.html")
    assert "No judged image has a site" in Path("report.html").read_text("utf-8")


def test_figures_replace_only_figures_and_a_failure_imports_nothing(ripples):
    write_votes("votes.csv", vote_rows(range(5), 9))
    write("paper/raters.csv", "name,email")
    with refused(ripples, "would replace raters.csv"):
        ripples.rate("votes.csv", figures="paper")
    Path("paper/raters.csv").rename("paper/contacts.csv")
    rate("votes.csv", figures="paper")
    rate("votes.csv", figures="paper")


def test_scores_from_simulated_raters_say_so_in_a_search(ripples):
    ripples.rate(write("votes.csv", "left,right,winner,simulated\nc1,c2,left,true"))
    assert ripples.search("c1").notes == ["From simulated data: ol:eloScore."]


def test_a_study_from_sample_to_scores(ripples):
    study = ripples.study()
    sample = study.sample(8, has="bottomType=Ripples")
    assert len(set(sample) & set(ripples.names(has="bottomType=Ripples"))) == 8
    study.configure(images=sample, choice="chosen", random_share=0.5, question="Harder to search?")
    revision, pairs = ripples.info().revision, []
    for turn in range(80):
        pairs.append(pair := study.next_pair(f"r{turn % 3}", seed=turn))
        left, right = (int(re.search(r"\d+", name)[0]) for name in (pair.left, pair.right))
        study.judge(pair, "left" if left > right else "right", f"r{turn % 3}")
    assert (ripples.info().revision, study.question) == (revision, "Harder to search?")
    assert "behind the judgments" in ripples.outdated()[0]
    ratings = ripples.rate()
    assert sum(each.comparisons for each in ratings.scores) == 2 * sum(pair.drawn == "random" for pair in pairs) < 120
    ranked = sorted(ratings.scores, key=lambda each: each.bradley_terry)
    assert [each.name for each in ranked] == sorted(sample, key=lambda name: (len(name), name))
    assert ripples.outdated() == []


def test_a_vote_sent_twice_counts_once_and_can_be_undone(ripples):
    study = ripples.study()
    pair = study.next_pair()
    study.judge(pair, "left")
    study.judge(pair, "left")
    for wrong, winner, message in (
        (pair, "right", "another verdict"),
        (Pair("c1", "c1"), "left", "itself"),
        (pair, "1", "winner is"),
    ):
        with refused(ripples, message):
            study.judge(wrong, winner)
    ripples.rate()
    ripples.export_judgments("early.csv")
    study.undo(pair)
    assert ripples.names(has="eloScore") == []
    study.judge(pair, "right")
    ripples.export_judgments("out.csv")
    ratings = ripples.rate("out.csv", "early.csv")
    assert (ratings.judgments, ratings.scores[0].name) == (1, pair.right)


def test_raters_at_once_lose_nothing(ripples):
    def judge(rater):
        with Collection("collection") as own:
            for _ in range(15):
                own.study().judge(own.study().next_pair(rater), "left", rater)

    threads = [threading.Thread(target=judge, args=[f"r{n}"]) for n in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert [each.judgments for each in ripples.rate().raters] == [15] * 4
