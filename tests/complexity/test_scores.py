from dataclasses import astuple

import choix
import evalica
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from complexity import bradley_terry as bradley_terry_module
from complexity import raters
from complexity.bradley_terry import WEAK_SPREAD, bradley_terry
from complexity.correlation import pearson, spearman
from complexity.elo import EloSettings, elo, shuffled
from complexity.judgments import POINTS_PER_LOGIT, UNKNOWN, Judgments
from complexity.reliability import ENOUGH, judgments_needed, split_half_reliability
from complexity.simulation import random_judgments

RANDOM = np.random.default_rng


@st.composite
def judgments(draw, images=6, rater_count=3):
    sides = st.lists(st.integers(0, images - 1), min_size=2, max_size=2, unique=True)
    rows = draw(
        st.lists(st.tuples(sides, st.integers(-1, 1), st.integers(0, rater_count - 1)), min_size=1, max_size=60)
    )
    return Judgments(images, *np.array([(*pair, outcome, rater) for pair, outcome, rater in rows]).T)


def naive_elo(votes, order, k=32, start=1000):
    ratings = [start] * votes.image_count
    for left, right, outcome in zip(
        *(each[order].tolist() for each in (votes.left, votes.right, votes.outcome)), strict=True
    ):
        gain = k * ((outcome + 1) / 2 - 1 / (1 + 10 ** (-(ratings[left] - ratings[right]) / 400)))
        ratings[left] += gain
        ratings[right] -= gain
    return ratings


@given(judgments())
def test_elo_is_the_papers_formula_over_its_shuffles(votes):
    settings = EloSettings(24, 500, 9, seed=5)
    orders = np.concatenate(list(shuffled(votes, settings))).T
    runs = [naive_elo(votes, order, 24, 500) for order in orders]
    found = elo(votes, settings)
    assert found.mean == pytest.approx(np.mean(runs, axis=0), abs=1e-9)
    assert np.array([found.low, found.high]) == pytest.approx(np.percentile(runs, [2.5, 97.5], axis=0), abs=1e-9)


@given(judgments())
def test_elo_in_order_matches_evalica(votes):
    winners = [(evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X)[each + 1] for each in votes.outcome]
    theirs = evalica.elo(votes.left.tolist(), votes.right.tolist(), winners, k=32, initial=1000).scores
    assert elo(votes, EloSettings(shuffles=0)).mean[theirs.index] == pytest.approx(theirs.to_numpy(), abs=1e-9)


@pytest.mark.parametrize("count", [1, 2, 17, 360, 1001])
def test_each_shuffle_plays_every_judgment_once(count):
    orders = np.concatenate(
        list(shuffled(random_judgments(np.zeros(5), count, RANDOM(0)), EloSettings(shuffles=300)))
    ).T
    assert (np.sort(orders) == np.arange(count)).all()
    assert count < 17 or len(set(map(bytes, orders))) == 300


def test_shuffles_that_share_a_deck_behave_as_independent_ones(monkeypatch):
    votes = random_judgments(RANDOM(0).uniform(800, 1300, 12), 600, RANDOM(1))
    votes = votes.where(np.argsort(votes.outcome * 100 + votes.left))  # A sorted file is the hard case.
    runs = np.array([naive_elo(votes, RANDOM(seed).permutation(600)) for seed in range(1000)])
    monkeypatch.setitem(shuffled.__globals__, "_MOST_DEALT", 1)
    found, deviation = elo(votes, EloSettings()), runs.std(axis=0)
    assert np.abs((found.mean - runs.mean(axis=0)) / deviation).max() < 0.2
    assert np.mean((found.high - found.low) / (3.92 * deviation)) == pytest.approx(1, abs=0.03)


@given(judgments())
def test_bradley_terry_matches_choix(votes):
    # choix has no ties, so each vote becomes two: a tie is a win for each side.
    wins = [
        (left, right) if outcome > bar else (right, left)
        for left, right, outcome in zip(votes.left, votes.right, votes.outcome, strict=True)
        for bar in (-1, 0)
    ]
    theirs = choix.opt_pairwise(6, wins, alpha=(POINTS_PER_LOGIT / WEAK_SPREAD) ** 2, tol=1e-8)
    assert bradley_terry(votes).scores == pytest.approx(theirs * POINTS_PER_LOGIT, abs=0.05)


def test_an_unbeaten_image_has_a_finite_score_and_a_wide_error():
    fit = bradley_terry(
        Judgments(3, *np.array([[0] * 20 + [1] * 20, [1] * 20 + [2] * 20, [1] * 30 + [-1] * 10, [0] * 40]))
    )
    assert 300 < fit.scores[0] < 1000
    assert fit.standard_errors().argmax() == 0


def test_standard_errors_cover_the_truth(monkeypatch):
    covered = []
    for seed in range(20):
        truth = RANDOM(seed).normal(0, 120, 60)
        fit = bradley_terry(random_judgments(truth, 2500, RANDOM(seed + 100)))
        covered.append(np.abs(fit.scores - truth + truth.mean()) < 1.96 * fit.standard_errors())
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
    exact = fit.standard_errors()
    monkeypatch.setattr(bradley_terry_module, "MOST_EXACT", 10)
    assert fit.standard_errors() == pytest.approx(exact, rel=0.05)


def test_groups_are_largest_first():
    votes = Judgments(8, *np.array([[0, 5, 6, 7], [1, 6, 3, 2], [1] * 4, [0] * 4]))
    assert [group.tolist() for group in votes.groups()] == [[3, 5, 6], [0, 1], [2, 7]]


def both_ways(pairs):
    x, y = np.array([*pairs, *((-a, -b) for a, b in pairs)], float).reshape(-1, 2).T
    return np.corrcoef(x, y)[0, 1] if np.abs(x).sum() > 1e-9 and np.abs(y).sum() > 1e-9 else np.nan


@given(judgments(images=4))
def test_raters_match_pearson_over_both_orientations(votes):
    said = [{} for _ in range(3)]
    for left, right, outcome, rater in zip(votes.left, votes.right, votes.outcome, votes.rater, strict=True):
        said[rater].setdefault(frozenset((left, right)), []).append(outcome if left > right else -outcome)
    own, rest = raters.self_consistency(votes, 3), raters.agreement_with_rest(votes, 3)
    expected = {}
    for rater, mine in enumerate(said):
        repeats = [(codes[n], codes[n + 1]) for codes in mine.values() for n in range(len(codes) - 1)]
        assert (own.value[rater], own.pairs[rater]) == pytest.approx((both_ways(repeats), len(repeats)), nan_ok=True)
        others = {pair: [np.mean(each[pair]) for each in said if each is not mine and pair in each] for pair in mine}
        shared = [(np.mean(mine[pair]), np.mean(means)) for pair, means in others.items() if means]
        assert (rest.value[rater], rest.pairs[rater]) == pytest.approx((both_ways(shared), len(shared)), nan_ok=True)
        for other in range(rater + 1, 3):
            if shared := [
                (np.mean(mine[pair]), np.mean(said[other][pair])) for pair in mine.keys() & said[other].keys()
            ]:
                expected[rater, other] = pytest.approx((both_ways(shared), len(shared)), nan_ok=True)
    first, second, found = raters.agreement(votes, 3)
    assert dict(zip(zip(first, second, strict=True), zip(*found, strict=True), strict=True)) == expected


@pytest.mark.parametrize("count", [1000, 5000])
def test_reliability_foretells_how_well_a_second_study_agrees(count):
    truth, stated, found = RANDOM(0).uniform(800, 1300, 100), [], []
    for seed in range(6):
        one, again = (random_judgments(truth, count, RANDOM([seed, n])) for n in (0, 1))
        stated.append(split_half_reliability(one))
        found.append(pearson(*(elo(each, EloSettings(shuffles=100)).mean for each in (one, again))))
    assert np.mean(stated) == pytest.approx(np.mean(found), abs=0.04)


def test_a_raters_memory_is_not_reliability():
    guesses = random_judgments(np.zeros(100), 800, RANDOM(0))
    assert split_half_reliability(guesses.where(np.tile(np.arange(800), 3))) < 0.25
    anonymous = random_judgments(np.array([0.0, 200, 400]), 300, RANDOM(0))
    anonymous.rater[:] = UNKNOWN
    assert split_half_reliability(anonymous) > 0.95


def test_spearman_matches_scipy_with_ties():
    from scipy.stats import spearmanr

    x, y = RANDOM(0).integers(5, size=(2, 40)).astype(float)
    assert spearman(x, y) == pytest.approx(spearmanr(x, y).statistic)
    assert spearman(x, np.ones(40)) is None


@pytest.mark.parametrize("span", [500, 1000])
def test_the_forecast_number_of_judgments_gives_enough_reliability(span):
    reached = []
    for seed in range(4):
        truth = RANDOM(seed).uniform(0, span, 300)
        so_far = split_half_reliability(random_judgments(truth, 1800, RANDOM([seed, 1])))
        needed = judgments_needed(so_far, 1800, 300)
        reached.append([split_half_reliability(random_judgments(truth, n, RANDOM(seed + 9))) for n in astuple(needed)])
    low, likely, high = np.mean(reached, axis=0)
    assert low < ENOUGH < high
    assert likely == pytest.approx(ENOUGH, abs=0.015)
    assert judgments_needed(0.2, 100, 30) is None
