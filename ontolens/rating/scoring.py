"""From judgments to scores, and to figures on the raters."""

from collections.abc import Mapping
from math import isnan

import numpy as np

from complexity import raters
from complexity.bradley_terry import bradley_terry
from complexity.correlation import ranks, spearman
from complexity.elo import EloSettings, elo
from complexity.judgments import Floats, Indices
from complexity.reliability import split_half_reliability
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.ratings import Agreement, RankingChange, Rater, Ratings, Score
from ontolens.rating.tally import Tally

MOST_RATINGS = 100_000_000  # Judged images times shuffles, at 8 bytes each.
MOST_RATERS_COMPARED = 200
_FEW_COMPARISONS = 10


def rate_tally(
    study: str, everyone: Tally, names: Mapping[int, str], settings: EloSettings, min_consistency: float | None
) -> Ratings:
    left_out, flagged = everyone.inconsistent(min_consistency), everyone.inconsistent(raters.LEAST_CONSISTENCY)
    tally = everyone.without(left_out)
    if not len(tally.judgments):
        raise OntolensError(f"--min-consistency {min_consistency:g} leaves out every rater. Lower it.")
    named = [names[image] for image in tally.images.tolist()]
    _, random = tally.for_elo
    ratings = Ratings(
        study=study,
        scores=score(tally, named, settings),
        raters=rater_figures(everyone, flagged, left_out),
        agreement=_agreement(everyone),
        judgments=len(tally.judgments),
        simulated=everyone.simulated,
        reliability=split_half_reliability(random) if len(random) else None,
        without_flagged=_change(everyone, left_out if len(left_out) else flagged),
        unlinked=[sorted(named[image] for image in group) for group in tally.groups[1:]],
        settings=settings,
    )
    ratings.notes = _notes(ratings, int(np.count_nonzero(~tally.is_random)), min_consistency)
    return ratings


def score(tally: Tally, names: list[str], settings: EloSettings) -> list[Score]:
    """Of the largest group that comparisons link."""
    linked, (in_elo, random) = tally.groups[0], tally.for_elo
    judgments = tally.judgments.among(linked)
    if len(in_elo) * settings.shuffles > MOST_RATINGS:
        raise OntolensError(f"{len(in_elo):,} judged images allow up to --shuffles {MOST_RATINGS // len(in_elo)}.")
    played, fit = elo(random, settings), bradley_terry(judgments)
    columns = (played.mean, played.low, played.high, random.counts())
    by_elo = dict(zip(in_elo.tolist(), zip(*(each.tolist() for each in columns), strict=True), strict=True))
    fitted = (linked, settings.start + fit.scores - fit.scores.mean(), fit.standard_errors(), judgments.counts())
    scores = []
    for image, value, error, count in zip(*(each.tolist() for each in fitted), strict=True):
        mean, low, high, comparisons = by_elo.get(image, (None, None, None, 0))
        scores.append(Score(names[image], mean, low, high, comparisons, value, error, count))
    return sorted(scores, key=lambda each: (each.elo is None, -(each.elo or 0), -each.bradley_terry, each.name))


def _optional(value: float) -> float | None:
    return None if isnan(value) else float(value)


def rater_figures(tally: Tally, flagged: Indices, left_out: Indices) -> list[Rater]:
    count, own = len(tally.raters), tally.consistency
    made, rest = np.bincount(tally.named.rater, minlength=count), raters.agreement_with_rest(tally.named, count)
    return [
        Rater(
            name,
            int(made[n]),
            _optional(own.value[n]),
            int(own.pairs[n]),
            _optional(rest.value[n]),
            int(rest.pairs[n]),
            n in flagged,
            n in left_out,
        )
        for n, name in enumerate(tally.raters)
    ]


def _agreement(tally: Tally) -> list[Agreement]:
    """Among the busiest raters, since the table grows with the square of their number."""
    busiest = np.argsort(-np.bincount(tally.named.rater), kind="stable")[:MOST_RATERS_COMPARED]
    first, second, found = raters.agreement(tally.named.where(np.isin(tally.named.rater, busiest)), len(tally.raters))
    rows = zip(first.tolist(), second.tolist(), found.value.tolist(), found.pairs.tolist(), strict=True)
    return [Agreement(tally.raters[one], tally.raters[other], _optional(r), pairs) for one, other, r, pairs in rows]


def _change(everyone: Tally, dropped: Indices) -> RankingChange | None:
    rest = everyone.without(dropped)
    if not len(dropped) or not len(rest.judgments):
        return None
    before, after = _ranking_scores(everyone), _ranking_scores(rest)
    both = ~np.isnan(before + after)
    shifts = np.abs(ranks(before[both]) - ranks(after[both]))
    names = [everyone.raters[number] for number in dropped]
    mean = float(shifts.mean()) if both.any() else 0.0
    return RankingChange(names, spearman(before[both], after[both]), mean, round(shifts.max(initial=0)))


def _ranking_scores(tally: Tally) -> Floats:
    """By Bradley-Terry, in which no shuffle's luck can pass for a change. NaN outside the largest group."""
    linked, scores = tally.groups[0], np.full(len(tally.images), np.nan)
    scores[linked] = bradley_terry(tally.judgments.among(linked)).scores.round(2)
    return scores


def _notes(ratings: Ratings, chosen: int, min_consistency: float | None) -> list[str]:
    notes = []
    if ratings.simulated:
        notes.append(f"Simulated raters made {counted(ratings.simulated, 'judgment')}.")
    if unlinked := ratings.unlinked:
        groups = [listed(group, most=3) for group in unlinked]
        notes.append(
            f"No score is given to {counted(sum(map(len, unlinked)), 'image')}, in {counted(len(unlinked), 'group')}"
            f" never compared with the largest: {listed(groups, '; ')}. Judge pairs across the groups to link them."
        )
    if chosen:
        notes.append(
            f"Elo and the reliability leave out {counted(chosen, 'judgment')} of chosen pairs; Bradley-Terry has all."
        )
    if few := sum(each.judgments < _FEW_COMPARISONS for each in ratings.scores):
        notes.append(f"Fewer than {_FEW_COMPARISONS} judgments stand behind {counted(few, 'score')}.")
    left_out = [each.name for each in ratings.raters if each.left_out]
    flagged = [each.name for each in ratings.raters if each.flagged and not each.left_out]
    if flagged:
        notes.append(
            f"Flagged for a self-consistency under {raters.LEAST_CONSISTENCY}, and still counted: {listed(flagged)}."
            f" --min-consistency {raters.LEAST_CONSISTENCY} leaves such raters out."
        )
    if left_out:
        notes.append(f"Left out for a self-consistency under {min_consistency:g}: {listed(left_out)}.")
    if change := ratings.without_flagged:
        alike = "" if change.spearman is None else f" (Spearman {change.spearman:.3f})"
        notes.append(
            f"Without {counted(len(change.raters), 'such rater')}, an image moves {change.mean_shift:.1f} places on"
            f" average and {change.largest_shift} at most{alike}."
        )
    if len(ratings.raters) > MOST_RATERS_COMPARED:
        notes.append(f"Agreement between two raters is given for the {MOST_RATERS_COMPARED} busiest.")
    return notes
