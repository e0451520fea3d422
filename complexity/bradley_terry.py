"""The Bradley-Terry model on the Elo scale: the same odds as Elo, fitted to all judgments at once.

A tie is half a win for each side. A normal prior keeps an unbeaten image's score finite.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.special import expit

from complexity.judgments import POINTS_PER_LOGIT, Floats, Judgments
from complexity.positive_definite import Inverse

WEAK_SPREAD = 600.0  # The prior's deviation in points, where the judgments should speak for themselves.
TYPICAL_SPREAD = 200.0  # Where a good guess from few judgments matters more.
MOST_EXACT = 2000  # Images, up to which errors come from inverting the whole information matrix.


@dataclass(frozen=True)
class BradleyTerry:
    scores: Floats
    """In points."""
    links: csr_array
    """What the judgments tell of the difference between each two images, in 1 / points²."""
    prior_variance: Floats

    def variances(self, *, exact: bool = True) -> Floats:
        """Of each score, by the Laplace approximation. Unless exact, only direct opponents' uncertainty counts."""
        if exact and len(self.scores) <= MOST_EXACT:
            return self._covariance().diagonal()
        own = self._own_precision()
        return np.asarray(1 / (own - self.links.power(2) @ (1 / own)))

    def standard_errors(self) -> Floats:
        """Of each score's distance from the mean of all."""
        if len(self.scores) > MOST_EXACT:
            return np.sqrt(self.variances())
        covariance, count = self._covariance(), len(self.scores)
        with_mean = covariance.times(np.full(count, 1 / count))
        return np.asarray(np.sqrt(covariance.diagonal() - 2 * with_mean + with_mean.mean()))

    def _own_precision(self) -> Floats:
        return np.asarray(self.links.sum(axis=1) + 1 / self.prior_variance)

    def _covariance(self) -> Inverse:
        return Inverse((diags_array(self._own_precision()) - self.links).toarray())


def bradley_terry(
    judgments: Judgments,
    prior_mean: Floats | float = 0,
    prior_spread: Floats | float = WEAK_SPREAD,
    variances: Floats | None = None,
) -> BradleyTerry:
    """Fit the model.

    Given the `variances` of an earlier fit, each pair's odds are averaged over that uncertainty (by MacKay's probit
    rule), which gives the posterior's mean. With few judgments the mode is too timid, and too sure of itself.

    >>> three_to_one = Judgments(2, *np.array([[0] * 4, [1] * 4, [1, 1, 1, -1], [0] * 4]))
    >>> bradley_terry(three_to_one, prior_spread=1e6).scores.round(1).tolist()  # 400 log10(3) apart
    [95.4, -95.4]
    """
    count, left, right, share = judgments.image_count, judgments.left, judgments.right, judgments.left_share
    centre, variance = np.broadcast_to(prior_mean, count), np.broadcast_to(np.square(prior_spread), count)
    unit = (judgments.counts() / (2 * POINTS_PER_LOGIT) ** 2 + 1 / variance) ** -0.5  # Evens out the curvature.
    blur = 0 if variances is None else (variances[left] + variances[right]) / POINTS_PER_LOGIT**2
    sharpness = (1 + np.pi / 8 * blur) ** -0.5

    def leads(steps: Floats) -> Floats:
        logits = (centre + unit * steps) / POINTS_PER_LOGIT
        return np.asarray((logits[left] - logits[right]) * sharpness)

    def loss(steps: Floats) -> tuple[float, Floats]:
        lead, pull = leads(steps), unit * steps / variance
        excess = (expit(lead) - share) / POINTS_PER_LOGIT
        slope = np.bincount(left, excess, count) - np.bincount(right, excess, count) + pull
        surprise = (np.logaddexp(0, lead) - share * lead) / sharpness
        return float(surprise.sum() + (pull * unit * steps).sum() / 2), unit * slope

    steps = minimize(loss, np.zeros(count), jac=True, method="L-BFGS-B", options={"ftol": 1e-15, "gtol": 1e-7}).x
    chance = expit(leads(steps))
    links = coo_array((sharpness * chance * (1 - chance) / POINTS_PER_LOGIT**2, (left, right)), (count, count)).tocsr()
    return BradleyTerry(centre + unit * steps, links + links.T, variance)
