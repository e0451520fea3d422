"""Drawing pairs, refreshing scores and following a study, through the Python API."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from helpers import refused
from studies import values_of, vote_rows, write_votes

from complexity.simulation import outcomes
from ontolens import Collection, Pair
from ontolens.rating import ledger, rate, run


def strength(name):
    return int(name.removeprefix("chips/c").removesuffix(".png"))


def judge_truly(study, count, rater="rater 1"):
    pairs = []
    for seed in range(count):
        pairs.append(pair := study.next_pair(rater, seed=seed))
        study.judge(pair, "left" if strength(pair.left) > strength(pair.right) else "right", rater)
    return pairs


@pytest.mark.parametrize("choice", ["random", "chosen"])
def test_pairs_drawn_ahead_are_new_and_balanced(ripples, choice):
    study, held = ripples.study(), []
    study.configure(images=["c1", "c2", "c3", "c4", "c5", "c6"], choice=choice, random_share=0, repeat_share=1)
    for seed in range(15):
        held.append(study.next_pair("rater 1", seed=seed, waiting=held))
    assert len({frozenset(pair.numbers) for pair in held}) == 15
    if choice == "random":
        assert len({number for pair in held[:3] for number in pair.numbers}) == 6


def test_a_waiting_pair_that_was_judged_meanwhile_counts_once(ripples):
    study = ripples.study()
    pairs = judge_truly(study, 12)
    for seed in range(5):
        assert study.next_pair(seed=seed, waiting=pairs).numbers == study.next_pair(seed=seed).numbers


def test_what_is_kept_in_memory_follows_every_change(ripples):
    study = ripples.study()

    def state():
        outline = study.outline()
        draws = [study.next_pair("R1", seed=seed).numbers for seed in range(8)]
        return outline, study.judged_by("R1"), draws

    with Collection("collection") as other:
        changes = [
            lambda: other.rate(write_votes("votes.csv", vote_rows(range(12), 60)), shuffles=5),
            lambda: other.study().judge(Pair("c20", "c21", "random", "one"), "left", "r1"),
            lambda: other.study("beauty").judge(Pair("c22", "c23", "random"), "left", "r1"),
            lambda: other.study().undo(Pair("", "", id="one")),
            lambda: other.remove("c3"),
            lambda: other.add("chips"),
            lambda: other.study().configure(images=["c1", "c2", "c3", "c25"], choice="chosen"),
            lambda: other.withdraw("votes.csv"),
            lambda: other.study().configure(all_images=True),
        ]
        counts = []
        for change in changes:
            state()
            change()
            kept = state()
            ledger._ledger.cache_clear()
            assert kept == state()
            counts.append(kept[0].judgments)
    assert counts[:4] + counts[5:] == [60, 61, 61, 60, 60, 60, 0, 0]
    assert counts[4] < 60


def test_a_restored_backup_is_not_taken_for_the_same_study(ripples):
    ripples.close()
    shutil.copytree("collection", "backup")
    for count in (5, 7):
        shutil.copy("backup/collection.sqlite", "collection")
        with Collection("collection") as restored:
            for _ in range(count):
                restored.study().judge(Pair("c1", "c2"), "left", f"rater {count}")
            assert (restored.study().judged_by(f"rater {count}"), restored.study().outline().raters) == (count, 1)


def test_a_large_study_chooses_pairs_from_an_earlier_fit(ripples, monkeypatch):
    ripples.rate(write_votes("votes.csv", vote_rows(range(30), 2100)), shuffles=0)
    study, fits, fit = ripples.study(), [], ledger.Standing.of
    study.configure(choice="chosen", random_share=0, repeat_share=0)
    monkeypatch.setattr(ledger.Standing, "of", lambda judgments: fits.append(len(judgments)) or fit(judgments))
    pairs = judge_truly(study, 50)
    assert fits == [2100, 2143]
    assert np.mean([abs(strength(pair.left) - strength(pair.right)) for pair in pairs]) < 7  # 10.3 at random.


def test_late_calls_leave_later_attempts_alone(ripples):
    study, pair = ripples.study(), Pair("c1", "c2")
    study.judge(pair, "left", "rater 1", attempt=0)
    study.undo(pair, attempt=0)
    study.judge(pair, "left", "rater 1", attempt=0)
    assert study.judged_by("rater 1") == 0
    study.judge(pair, "right", "rater 1", attempt=1)
    study.undo(pair, attempt=0)
    study.judge(pair, "left", "rater 1", attempt=0)
    study.judge(pair, "right", "rater 1", attempt=2)
    with refused(ripples, "cannot be at attempt 3"):
        study.judge(pair, "right", "rater 1", attempt=3)
    ratings = ripples.rate()
    assert (ratings.judgments, ratings.scores[0].name) == (1, "chips/c2.png")


def test_a_refresh_keeps_settings_and_predictions_and_writes_only_when_behind(ripples):
    contrary = [f"r9,c0,c29,{'left' if turn % 2 else 'right'}" for turn in range(12)]
    options = {"k": 20, "shuffles": 20, "min_consistency": 0}
    ripples.rate(write_votes("votes.csv", vote_rows(range(30), 200) + contrary), **options)
    ripples.predict()
    study, predicted, revision = ripples.study(), values_of(ripples, "ol:complexity"), ripples.info().revision
    assert (study.is_behind, study.refresh(), ripples.info().revision) == (False, False, revision)
    judge_truly(study, 10)
    assert (study.is_behind, study.refresh(), ripples.outdated()) == (True, True, [])
    refreshed, again = values_of(ripples, "ol:eloScore"), values_of(ripples, "ol:complexity")
    assert (again.keys(), again != predicted) == (predicted.keys(), True)
    assert refreshed == pytest.approx({each.name: each.elo for each in ripples.rate(**options).scores}, abs=0.051)
    assert [each.name for each in study.progress().raters if each.left_out] == ["r9"]


@pytest.mark.parametrize("through", ["refresh", "rate"])
@pytest.mark.parametrize("change", ["vote", "removal"])
def test_a_fit_holds_no_lock_and_allows_for_what_came_meanwhile(ripples, monkeypatch, through, change):
    study, changed = ripples.study(), []
    study.configure(images=["c1", "c2", "c3", "c4"])
    judge_truly(study, 6)
    module, name = (rate, "_scores_as_before") if through == "refresh" else (run, "rate_study")
    fit = getattr(module, name)

    def fit_and_change(*arguments):
        if not changed:
            with closing(sqlite3.connect("collection/collection.sqlite", timeout=0)) as connection:
                connection.execute("BEGIN IMMEDIATE")
            with Collection("collection") as other:
                changed.append(other.remove("c4") if change == "removal" else judge_truly(other.study(), 1))
        return fit(*arguments)

    monkeypatch.setattr(module, name, fit_and_change)
    study.refresh() if through == "refresh" else ripples.rate()
    counts = values_of(ripples, "ol:comparisonCount")
    assert (sum(counts.values()), study.is_behind) == ((12, True) if change == "vote" else (6, False))


def test_a_read_only_collection_is_not_refreshed(ripples):
    judge_truly(ripples.study(), 3)
    ripples._workspace.database.is_writable = False
    assert (ripples.study().refresh(), ripples.study().is_behind) == (False, True)


def test_progress_from_nothing_to_enough(ripples):
    study, random = ripples.study(), np.random.default_rng(0)
    study.configure(images=[f"c{n}" for n in range(20)])
    first = study.progress()
    assert (first.images, first.linked, first.reliability, first.more, first.top) == (20, 0, None, None, [])

    def import_more(count):
        left = random.integers(20, size=count)
        right = (left + random.integers(1, 20, size=count)) % 20
        verdicts = zip(left, right, outcomes(40.0 * (left - right), random), strict=True)
        rows = [f"c{one},c{other},{'left' if outcome > 0 else 'right'}" for one, other, outcome in verdicts]
        ripples.rate(write_votes(f"{count}.csv", rows, "left,right,winner"), shuffles=0)
        return study.progress()

    assert import_more(59).reliability is None
    early = import_more(70)
    assert (early.can_stop, early.more.low < early.more.likely < early.more.high) == (False, True)
    study.configure(choice="chosen", random_share=0.25)
    assert study.progress().more.likely == pytest.approx(4 * early.more.likely, abs=4)
    late = import_more(early.more.high)
    assert (late.can_stop, late.more.likely, late.top[0].rank, late.bottom[0].rank) == (True, 0, 1, 20)
    assert min(strength(each.name) for each in late.top) > max(strength(each.name) for each in late.bottom)
    study.configure(all_images=True)
    wider = study.progress()
    assert (wider.reliability, wider.can_stop, wider.linked, wider.images) == (late.reliability, False, 20, 30)
    for number in range(20, 30):
        study.judge(Pair(f"c{number}", "c1"), "left")
    linked = study.progress()
    assert (linked.reliability, linked.can_stop, linked.linked, linked.wanting) == (late.reliability, False, 30, 10)
