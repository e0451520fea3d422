import numpy as np
import pytest

from complexity import estimation
from complexity.bradley_terry import bradley_terry
from complexity.correlation import spearman
from complexity.elo import EloSettings, elo
from complexity.estimation import estimate
from complexity.judgments import Judgments
from complexity.pairs import PairRules, next_pair, spread_out
from complexity.positive_definite import Inverse
from complexity.regression import Examples, Regression, rows
from complexity.simulation import drawn_judgments, random_judgments
from complexity.sweep import fit_sweep
from complexity.validation import held_out_scores, held_out_values, share_foreseen

RANDOM = np.random.default_rng


def world(count, seed=0, unexplained=50):
    """A block that tells the truth through noise, and one that tells nothing."""
    random = RANDOM(seed)
    telling, idle = random.standard_normal((count, 6)), random.standard_normal((count, 300))
    return [telling, idle], 110 * telling[:, 0] + 90 * np.tanh(2 * telling[:, 1]) + random.normal(0, unexplained, count)


def test_regression_finds_the_telling_block_and_knows_its_errors():
    blocks, truth = world(1200)
    taught, tested = np.arange(200), np.arange(200, 1200)
    found = Regression(Examples(rows(blocks, taught)), truth[taught]).predict(rows(blocks, tested))
    assert np.std(found.value - truth[tested]) < 65
    assert np.mean(np.abs(found.value - truth[tested]) < 1.96 * found.error) == pytest.approx(0.95, abs=0.03)
    assert found.is_unfamiliar.mean() < 0.02


def test_units_do_not_matter_and_constant_features_do_no_harm():
    blocks, truth = world(60)
    plain = Regression(Examples(blocks), truth).predict(blocks).value
    odd = [np.hstack([blocks[0] * 1e-9, np.zeros((60, 1))]), blocks[1] + 1e3, np.ones((60, 3))]
    assert Regression(Examples(odd), truth * 1e-6 + 5).predict(odd).value * 1e6 - 5e6 == pytest.approx(plain, abs=5)


def test_far_images_are_unfamiliar_and_less_certain():
    blocks, truth = world(100)
    regression = Regression(Examples(blocks), truth)
    near, far = regression.predict(world(50, 1)[0]), regression.predict([each + 4 for each in world(50, 1)[0]])
    assert far.is_unfamiliar.all()
    assert far.error.min() > near.error.mean()


def test_cross_validation_gives_noise_no_credit():
    blocks, _ = world(120)
    noise = RANDOM(1).standard_normal(120)
    assert spearman(held_out_values(blocks, noise, np.arange(120)).value, noise) < 0.2
    votes = random_judgments(noise * 200, 3000, RANDOM(2))
    assert share_foreseen(held_out_scores(blocks, votes, np.arange(120)).value, votes) < 0.56


def test_groups_are_held_out_whole():
    random, groups = RANDOM(0), np.repeat(np.arange(30), 4)
    blocks = [random.standard_normal((30, 50))[groups] + random.normal(0, 0.05, (120, 50))]
    target = random.standard_normal(30)[groups]
    assert spearman(held_out_values(blocks, target, np.arange(120)).value, target) > 0.9
    assert spearman(held_out_values(blocks, target, groups).value, target) < 0.3


def test_features_make_up_for_judgments_and_the_errors_hold():
    ours, plain, covered = [], [], []
    for seed in range(5):
        blocks, truth = world(200, seed)
        found = estimate(random_judgments(truth, 1000, RANDOM(seed)), blocks).judged
        ours.append(spearman(found.value, truth))
        plain.append(spearman(elo(random_judgments(truth, 2500, RANDOM(seed)), EloSettings(shuffles=100)).mean, truth))
        covered.append(np.abs(found.value - found.value.mean() - truth + truth.mean()) < 1.96 * found.error)
    assert np.mean(ours) > np.mean(plain)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


def test_judged_images_follow_their_votes_against_their_looks(monkeypatch):
    monkeypatch.setattr(estimation, "MOST_EXAMPLES", 25)  # The others' priors are plain predictions.
    blocks, truth = world(40, unexplained=150)
    votes = random_judgments(truth, 20_000, RANDOM(0))
    found = estimate(votes, blocks).judged
    assert found.value - found.value.mean() == pytest.approx(bradley_terry(votes).scores, abs=12)


def test_looks_place_groups_that_were_never_compared():
    blocks, truth = world(160, unexplained=20)
    votes, is_hard = random_judgments(truth, 8000, RANDOM(0)), blocks[0][:, 0] > 0
    found = estimate(votes.where(is_hard[votes.left] == is_hard[votes.right]), blocks).judged.value
    gap = truth[is_hard].mean() - truth[~is_hard].mean()
    assert found[is_hard].mean() - found[~is_hard].mean() == pytest.approx(gap, rel=0.35)


def test_random_pairs_are_balanced_new_and_on_either_side():
    votes = drawn_judgments(np.arange(40.0), 400, PairRules(repeat_share=0), RANDOM(0))
    assert np.ptp(votes.counts()) <= 2
    assert len(set(votes.pairs())) == 400
    assert np.mean(votes.left < votes.right) == pytest.approx(0.5, abs=0.08)
    assert len(votes.where(np.arange(100)).groups()) == 1


def test_random_pairs_owe_nothing_to_the_outcomes():
    votes = random_judgments(np.arange(20.0), 100, RANDOM(0))
    flipped = Judgments(20, votes.left, votes.right, -votes.outcome, votes.rater)
    one, other = (
        [next_pair(each, np.ones(100, bool), np.arange(20), 0, PairRules(), RANDOM(n)) for n in range(20)]
        for each in (votes, flipped)
    )
    assert one == other


def test_every_pair_comes_before_any_comes_again_unless_as_a_repeat():
    assert len(set(drawn_judgments(np.zeros(6), 15, PairRules(repeat_share=0), RANDOM(0)).pairs())) == 15
    assert len(drawn_judgments(np.zeros(2), 30, PairRules("chosen"), RANDOM(0))) == 30
    votes = drawn_judgments(np.zeros(100), 600, PairRules(repeat_share=0.2), RANDOM(0))
    assert 600 - len(set(votes.pairs())) == pytest.approx(120, abs=25)


def test_chosen_pairs_are_closer_and_rank_better():
    truth, found = np.linspace(0, 2500, 40), {}
    for choice in ("random", "chosen"):
        runs = [drawn_judgments(truth, 300, PairRules(choice, repeat_share=0), RANDOM(seed)) for seed in range(4)]
        leads = np.mean([np.abs(truth[each.left] - truth[each.right]) for each in runs])
        found[choice] = leads, np.mean([spearman(bradley_terry(each).scores, truth) for each in runs])
    assert found["chosen"][0] < 0.7 * found["random"][0]
    assert found["chosen"][1] > found["random"][1]


def test_a_sample_has_the_rare_kinds_and_no_copies():
    kinds = np.repeat(np.arange(6), [2000, 500, 20, 10, 5, 5])
    vectors = (20 * np.eye(6)[kinds] + RANDOM(0).normal(0, 0.1, (len(kinds), 6))).astype(np.float32)
    assert set(kinds[spread_out(vectors, 12, 0)]) == set(range(6))
    assert len(spread_out(np.tile(vectors[:3], (5, 1)), 10, 0)) == 3


def test_the_best_of_a_sweep_is_cross_validated():
    random, sizes = RANDOM(0), tuple(range(1, 41))
    lucky = [fit_sweep(sizes, random.normal(size=(30, 40)), random.normal(size=30), np.arange(30)) for _ in range(20)]
    assert np.mean([max(each.r_squared) for each in lucky]) > 0.1
    assert np.mean([each.cross_validated for each in lucky]) < 0
    scores, values = random.standard_normal(30), random.standard_normal((30, 40))
    values[:, 7], values[:20, 9], values[0, 3] = 3 * scores + 1, np.nan, np.nan
    true = fit_sweep(sizes, values, scores, np.arange(30))
    assert (true.best, true.cross_validated, true.images) == (8, pytest.approx(1), 29)
    assert 10 not in true.sizes


@pytest.mark.parametrize("size", [1, 7, 150])
def test_the_parts_of_an_inverse_are_numpys(size):
    points = RANDOM(0).standard_normal((size + 3, size))
    matrix = points.T @ points
    inverse, expected = Inverse(matrix.copy()), np.linalg.inv(matrix)
    assert inverse.whole() == pytest.approx(expected) and inverse.diagonal() == pytest.approx(np.diag(expected))
    assert inverse.times(points[0]) == pytest.approx(expected @ points[0])
    assert inverse.quadratic_forms(points) == pytest.approx(np.diag(points @ expected @ points.T))
    assert 2 * inverse.half_log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])
