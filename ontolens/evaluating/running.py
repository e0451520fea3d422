"""Ranking the gallery for every query under each model, a block of queries at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ontolens.errors import OntolensError
from ontolens.evaluating.trec import TrecFiles
from ontolens.evaluating.trial import Marked, Matrix, Split, Trial
from ontolens.labels import Labels
from ontolens.learning.fitting import fitted
from ontolens.progress import track
from retrieval.gallery import Gallery, blocks, ranked
from retrieval.index import Floats, Rows
from retrieval.measures import Measures, Rankings

HITS_KEPT = 10
AT_K_ONLY = ("precision", "error_rate", "map_within_top_k", "r_precision_within_top_k")


class Outcome(NamedTuple):
    """Of one model. Every array has a row for each query that counts."""

    queries: Rows
    relevant: Rows
    candidates: Rows
    passed: Rows
    """How many relevant images are among the candidates."""
    hits: Rows
    """The first ones, padded with -1."""
    marks: Rows
    """For those hits: 1 if relevant, 0 if not, and -1 if not judged."""
    precision_recall: Floats
    roc: Floats
    measures: Measures
    in_random_order: Measures


def run(trial: Trial, vectors: Floats, k: int, learn: bool, recorder: TrecFiles | None = None) -> dict[str, Outcome]:
    """By model. Empty if no query has anything relevant."""
    parts: dict[str, list[Outcome]] = defaultdict(list)
    for split in trial.splits(for_learning=learn):
        for model, outcome in _outcomes(trial, split, vectors, k, learn, recorder):
            parts[model].append(outcome)
    return {model: _joined(each) for model, each in parts.items()}


def _outcomes(
    trial: Trial, split: Split, vectors: Floats, k: int, learn: bool, recorder: TrecFiles | None
) -> Iterator[tuple[str, Outcome]]:
    gallery, relevance = split.gallery, trial.relevance
    is_whole = len(gallery) == len(vectors)
    plain, random = Gallery(vectors if is_whole else vectors[gallery]), np.random.default_rng(0)
    if learn:
        assert isinstance(relevance, Labels)
        if (projection := fitted(vectors, relevance.classes, gallery)) is None:
            raise OntolensError(
                "There are too few images to learn from once a fold is held out. It takes two classes or more of"
                f" {relevance.heading}, with several images each, in several groups."
            )
        learned = Gallery(projection(vectors[gallery]))
    parts = list(blocks(split.queries, len(gallery)))
    for queries in track(parts, len(parts), f"Ranking, {len(parts[0])} queries at a time"):
        is_eligible = trial.groups[queries, None] != trial.groups[gallery]
        is_relevant = relevance.shared(queries, gallery) & is_eligible
        # With marks on hits alone, a query whose hits are all wrong must still count.
        if not (counts := is_relevant.any(axis=1) | trial.is_partial).any():
            continue
        queries, is_eligible, is_relevant = queries[counts], is_eligible[counts], is_relevant[counts]
        is_judged = relevance.judged(queries, gallery) if trial.is_partial and isinstance(relevance, Marked) else None
        block = _Block(queries, gallery, is_eligible, is_relevant, is_judged, k, recorder)
        passes = trial.filter.shared(queries, gallery) & is_eligible if trial.filter else is_eligible
        squared = plain.squared_distances_within(queries) if is_whole else plain.squared_distances(vectors[queries])
        yield "model1", block.scored(squared, is_eligible, "model1")
        if trial.filter:
            yield "model2", block.scored(squared, passes, "model2")
        if learn and projection:
            # Learning gathers each class of the gallery into a clump, which lifts MAP even on noise.
            # So the baseline ranks the candidates by their distance from a query drawn at random.
            strangers = projection(vectors[random.choice(split.queries, len(queries))])
            chance = block.scored(learned.squared_distances(strangers), passes)
            baseline = {name: chance.measures[name] for name in chance.in_random_order}
            outcome = block.scored(learned.squared_distances(projection(vectors[queries])), passes, "model3")
            yield "model3", outcome._replace(in_random_order=baseline)
        if recorder:
            recorder.qrels(queries, gallery, is_eligible if is_judged is None else is_judged & is_eligible, is_relevant)


class _Block(NamedTuple):
    queries: Rows
    gallery: Rows
    is_eligible: Matrix
    is_relevant: Matrix
    is_judged: Matrix | None
    k: int
    recorder: TrecFiles | None

    def scored(self, squared: Floats, is_candidate: Matrix, recorded_as: str = "") -> Outcome:
        order, lengths, relevant = ranked(squared, is_candidate), _count(is_candidate), _count(self.is_relevant)
        if self.recorder and recorded_as:
            self.recorder.run(recorded_as, self.queries, self.gallery[order], lengths)
        order = order[:, : lengths.max()]
        hits = _in_order(self.is_relevant & is_candidate, order)
        rankings = Rankings(hits, lengths, relevant, _count(self.is_eligible) - relevant)
        measures, first = rankings.measures(self.k), order[:, :HITS_KEPT]
        shown, marks = np.full((2, len(order), HITS_KEPT), -1)
        shown[:, : first.shape[1]], marks[:, : first.shape[1]] = self.gallery[first], hits[:, :HITS_KEPT]
        shown[np.arange(HITS_KEPT) >= lengths[:, None]] = -1
        if self.is_judged is None:
            curves = rankings.interpolated_precision(), rankings.true_positive_rates()
            chance = rankings.in_random_order(self.k)
        else:
            is_unjudged = _in_order(is_candidate & ~self.is_judged, order)
            marks[:, : first.shape[1]] -= is_unjudged[:, :HITS_KEPT]
            measures = {name: measures[name] for name in AT_K_ONLY}
            measures["unjudged"] = _count(is_unjudged[:, : self.k]) / self.k
            curves, chance = (np.empty((len(order), 0)), np.empty((len(order), 0))), {}
        return Outcome(self.queries, relevant, lengths, _count(hits), shown, marks, *curves, measures, chance)


def _count(matrix: Matrix) -> Rows:
    return np.asarray(np.bitwise_count(np.packbits(matrix, axis=1)).sum(axis=1, dtype=np.int64))


def _in_order(matrix: Matrix, order: Rows) -> Matrix:
    return np.asarray(matrix.take(order + matrix.shape[1] * np.arange(len(order))[:, None]))


def _joined(parts: list[Outcome]) -> Outcome:
    def join(values: tuple[np.ndarray, ...] | tuple[Measures, ...]) -> np.ndarray | Measures:
        if isinstance(values[0], dict):
            return {name: np.concatenate([each[name] for each in values]) for name in values[0]}
        return np.concatenate(values)

    return Outcome._make(map(join, zip(*parts, strict=True)))
