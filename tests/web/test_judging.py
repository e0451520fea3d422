"""The rater's routes."""

import csv
import time
from pathlib import Path

import pytest
from studies import values_of

from ontolens import Pair

RATER = "rater 1"


@pytest.fixture
def study(chips):
    chips.study().configure(question="Which is rougher?")
    return chips.study()


def draw(client, waiting=(), study="complexity", **options):
    answer = client.post(f"/judge/{study}/pairs", json={"rater": RATER, "waiting": list(waiting)}, **options)
    return answer.raise_for_status().json()["ticket"]


def vote(client, ticket, winner="left", attempt=0, study="complexity", **options):
    verdict = {"ticket": ticket, "rater": RATER, "winner": winner, "attempt": attempt}
    return client.post(f"/judge/{study}/votes", json=verdict, **options)


def pictures(client, ticket):
    return [client.get(f"/judge/complexity/pairs/{ticket}/{side}") for side in ("left", "right")]


def stored(collection):
    collection.export_judgments("judgments.csv")
    return list(csv.DictReader(Path("judgments.csv").read_text("utf-8-sig").splitlines()))


def test_a_vote_is_on_the_pictures_shown_and_a_late_retry_changes_nothing(serve, chips, study):
    client = serve(chips)
    ticket = draw(client)

    def undo():
        assert client.post("/judge/complexity/undo", json={"ticket": ticket, "attempt": 0}).status_code == 204

    assert [vote(client, ticket, winner).status_code for winner in ("left", "left", "same")] == [204, 204, 409]
    assert study.judged_by(RATER) == 1
    undo()
    assert (vote(client, ticket).status_code, study.judged_by(RATER)) == (204, 0)
    vote(client, ticket, "right", attempt=1)
    undo()
    vote(client, ticket)
    (row,) = stored(chips)
    assert (row["winner"], row["rater"], row["drawn"]) == ("right", RATER, "random")
    shown = [chips.picture(row[side], side=1024) for side in ("left", "right")]
    assert [each.content for each in pictures(client, ticket)] == shown


def test_pairs_drawn_ahead_differ(serve, chips, study):
    client, held = serve(chips), []
    for _ in range(6):
        held.append(draw(client, held))
    assert len({frozenset(each.content for each in pictures(client, ticket)) for ticket in held}) == 6


def test_a_raters_link_allows_judging_its_own_study_and_nothing_else(serve, chips, study):
    chips.study("beauty").configure()
    client = serve(chips, needs_token=True)
    keys = client.server.site.keys
    owner, rater = {"token": keys.owner_token}, {"token": keys.rater_token("complexity")}
    link = client.get("/api/studies/complexity", params=owner).json()["link"]
    assert link["this_computer_only"]
    assert "Which is rougher?" in client.get(link["address"]).text
    ticket = draw(client, params=rater)
    assert vote(client, ticket, params=rater).status_code == 204
    for path in ("/api/studies/complexity", "/studies", "/judge/beauty", "/judge/guess"):
        assert client.get(path, params=rater).status_code == 401
    assert vote(client, ticket, study="beauty", params=owner).status_code == 403
    assert client.post("/judge/guess/pairs", json={"rater": RATER}, params=owner).status_code == 404
    pair_id, _, signature = ticket.split(".")
    altered = f"{pair_id}.{draw(client, params=rater).split('.')[1]}.{signature}"
    assert vote(client, altered, params=rater).status_code == 403
    assert client.get(f"/judge/complexity/pairs/{altered}/left", params=rater).status_code == 403
    assert (chips.studies(), study.judged_by(RATER)) == (["beauty", "complexity"], 1)


def test_lost_and_removed_images_are_passed_over_and_never_named(serve, chips, study):
    client, held = serve(chips), []
    for _ in range(6):
        held.append(draw(client, held))
    Path("chips/a.png").unlink()
    chips.remove("b")
    answers = [each for ticket in held for each in pictures(client, ticket)]
    assert sorted(each.status_code for each in answers) == [200] * 6 + [410] * 6
    assert {each.status_code for _ in range(4) for each in pictures(client, draw(client, held))} == {200}
    assert client.get("/api/studies/complexity").json()["unshown"] == ["chips/a.png"]
    votes = [vote(client, ticket) for ticket in held]
    assert sorted(each.status_code for each in votes) == [204] * 3 + [410] * 3
    chips.remove("c")
    last = client.post("/judge/complexity/pairs", json={"rater": RATER})
    assert "fewer than two images" in last.json()["detail"]
    for answer in (*answers, *votes, last, client.get("/judge/complexity")):
        assert b"chips" not in answer.content + str(answer.headers).encode()


def test_bad_input_is_refused_with_its_cause(serve, chips, study):
    client = serve(chips)
    assert "winner" in vote(client, draw(client), "both").json()["detail"]
    assert "rater" in client.post("/judge/complexity/pairs", json={"rater": "  "}).json()["detail"]
    assert "not drawn" in vote(client, "é.é.é").json()["detail"]
    assert "attempt 1" in vote(client, draw(client), attempt=1).json()["detail"]
    assert study.judged_by(RATER) == 0


def test_scores_follow_votes_and_those_left_from_before(serve, chips, study):
    chips.study("beauty").judge(Pair("a", "b", "random"), "left")
    client = serve(chips)
    vote(client, draw(client))
    deadline = time.monotonic() + 60
    while chips.outdated() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert values_of(chips, ":beautyEloScore") == {"chips/a.png": 1016, "chips/b.png": 984}
    assert values_of(chips, "ol:eloScore")[stored(chips)[0]["left"]] == 1016
