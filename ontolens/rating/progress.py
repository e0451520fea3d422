"""How far a study has come, and whether it can stop."""

from dataclasses import astuple, dataclass
from math import ceil

import numpy as np

from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry
from complexity.judgments import Indices, Judgments
from complexity.raters import LEAST_CONSISTENCY
from complexity.reliability import ENOUGH, LEAST_PER_IMAGE, Forecast, judgments_needed, split_half_reliability
from ontolens.rating.ratings import Rater
from ontolens.rating.scoring import rater_figures
from ontolens.rating.storing import last_scoring
from ontolens.rating.tally import Tally
from ontolens.storage.judgments import Ballots
from ontolens.storage.reader import Reader

_SHOWN = 6
_LEAST_EACH = 2 * LEAST_PER_IMAGE  # A judgment is of two images.


@dataclass(frozen=True)
class Placed:
    name: str
    rank: int
    judgments: int


@dataclass(frozen=True)
class Progress:
    """Of the study's present images, without the raters whom the last `rate` left out."""

    images: int
    linked: int
    """The images in the largest group that comparisons link. Only these are ranked."""
    wanting: int
    """The images that are not linked, or have fewer than `least_each` judgments."""
    least_each: int
    judgments: int
    random_judgments: int
    """Those that the reliability stands on."""
    reliability: float | None
    """Split-half, raised to full length. None from too few random pairs; `least_judgments` are always enough."""
    least_judgments: int
    enough: float
    can_stop: bool
    """The reliability is `enough`, and no image is wanting."""
    more: Forecast | None
    """Judgments still needed for that reliability, chosen pairs included. None where it cannot be foreseen."""
    top: list[Placed]
    bottom: list[Placed]
    """Lowest first. Both are by Bradley-Terry, on all pairs."""
    raters: list[Rater]


def progress(reader: Reader, study: str, images: list[int] | None, random_share: float) -> Progress:
    """`random_share` is that of the pairs to come."""
    offered = list(reader.image_ids(images))
    everyone = Tally.of(Ballots(reader, study).ballots(), offered)
    left_out = everyone.inconsistent(last_scoring(reader, study).min_consistency)
    tally, places = everyone.without(left_out), everyone.images.searchsorted(offered)
    judgments, random = tally.judgments.among(places), tally.judgments.where(tally.is_random).among(places)
    linked = next(iter(judgments.groups()), np.empty(0, np.intp))
    random = random.among(np.flatnonzero(random.counts()))
    reliability = split_half_reliability(random) if len(random) >= LEAST_PER_IMAGE * random.image_count > 0 else None
    wanting = len(offered) - int(np.count_nonzero(judgments.counts()[linked] >= _LEAST_EACH))
    ranked = _ranked(reader, judgments.among(linked), np.array(offered, np.intp)[linked])
    return Progress(
        images=len(offered),
        linked=len(linked),
        wanting=wanting,
        least_each=_LEAST_EACH,
        judgments=len(judgments),
        random_judgments=len(random),
        reliability=reliability,
        least_judgments=LEAST_PER_IMAGE * len(offered),
        enough=ENOUGH,
        can_stop=(reliability or 0) >= ENOUGH and not wanting,
        more=_more(reliability, random, len(offered), random_share),
        top=ranked[: (len(ranked) + 1) // 2],
        bottom=ranked[(len(ranked) + 1) // 2 :][::-1],
        raters=rater_figures(everyone, everyone.inconsistent(LEAST_CONSISTENCY), left_out),
    )


def _more(reliability: float | None, random: Judgments, image_count: int, random_share: float) -> Forecast | None:
    """Images not yet judged are taken to need as many judgments as the others."""
    needed = judgments_needed(reliability, len(random), random.image_count) if reliability and random_share else None
    if needed is None:
        return None
    wider = image_count / random.image_count
    return Forecast(*(ceil(max(0, each * wider - len(random)) / random_share) for each in astuple(needed)))


def _ranked(reader: Reader, judgments: Judgments, ids: Indices) -> list[Placed]:
    """The highest and the lowest few, highest first."""
    if not len(judgments):
        return []
    order, counts = np.argsort(-bradley_terry(judgments, prior_spread=TYPICAL_SPREAD).scores), judgments.counts()
    ranks = sorted({*range(len(order))[:_SHOWN], *range(len(order))[-_SHOWN:]})
    images = reader.images_by_id(ids[order[ranks]].tolist())
    return [Placed(image.name, rank + 1, int(counts[order[rank]])) for image, rank in zip(images, ranks, strict=True)]
