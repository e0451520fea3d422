"""The sonar's height at each ping, which is where the water column ends."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter

from ontolens.survey.georeference import Floats
from ontolens.survey.navigation import NEIGHBOURS, is_near, is_new
from ontolens.survey.xtf import Channel, Recording

_SPIKE_SHARE = 0.25
_TRACKED_PINGS, _STEADYING_ECHOES = 3000, 7
_SEARCHED = (0.7, 1.4)  # The shares of the recorded altitude between which the first echo is sought.
_STEP_SHARE = 0.01  # Of a ping's samples: how many before and after a step are compared.
_LEAST_STEP_DB = 6.0


def altitudes(recording: Recording, channels: Sequence[Channel], times: Floats, reach: float) -> tuple[Floats, bool]:
    """NaN where it cannot be told; and whether the file records any.

    An altimeter is seldom where the transducers are, and it lags. So the first echo corrects it, if that is clear.
    """
    recorded = _recorded(recording.pings["SensorPrimaryAltitude"], times, reach)
    is_recorded = bool(np.isfinite(recorded).any())
    tried = channels[0].traces["ping"]
    tried = tried[np.isfinite(recorded[tried])] if is_recorded else tried
    tried = tried[:: 1 + len(tried) // _TRACKED_PINGS]
    echoes = np.full(len(times), np.nan)
    echoes[tried] = [_first_echo(recording, channels, ping, recorded[ping]) for ping in tried]
    clear = np.flatnonzero(np.isfinite(echoes))
    if 2 * len(clear) <= len(tried):
        if is_recorded:
            return recorded, True
        raise ValueError(
            "no ping has an altitude, and the echoes show no clear bottom, so the water column cannot be taken out."
            " Track the bottom in your sonar software, and export the file again"
        )
    if not is_recorded:
        return _recorded(echoes, times, reach), False
    factors = median_filter(echoes[clear], _STEADYING_ECHOES, mode="nearest") / recorded[clear]
    return recorded * np.interp(times, times[clear], factors), True


def _recorded(heights: Floats, times: Floats, reach: float) -> Floats:
    """With its gaps, repeats and spikes mended."""
    good = np.flatnonzero((heights > 0) & (heights < reach))
    usual = median_filter(heights[good], NEIGHBOURS, mode="mirror")
    good = good[np.abs(heights[good] - usual) <= _SPIKE_SHARE * usual]
    if not good.size:
        return np.full(len(times), np.nan)
    is_fresh = is_new(heights[good, None])
    fresh = good[is_fresh]
    # A value that is repeated for longer than its instrument needs for a new one was measured again.
    wait = np.median(np.diff(times[fresh])) if len(fresh) > NEIGHBOURS else 0
    fresh = good[is_fresh | (times[good] - times[fresh][is_fresh.cumsum() - 1] > 2 * wait)]
    return np.where(is_near(times, good), np.interp(times, times[fresh], heights[fresh]), np.nan)


def _first_echo(recording: Recording, channels: Sequence[Channel], ping: int, expected: float) -> float:
    """The range of the steepest rise that both sides have, or NaN. The end of a shadow is a rise on one side only."""
    ranges, rises = None, []
    for channel in channels:
        place = np.searchsorted(channel.traces["ping"], ping)
        if place < len(channel.traces) and (trace := channel.traces[place])["ping"] == ping:
            samples = recording.samples(channel, trace)
            span = max(3, round(len(samples) * _STEP_SHARE))
            if len(samples) > 2 * span and samples.any():
                running = np.r_[0, (20 * np.log10(samples + samples.mean() / 1000)).cumsum()] / span
                own = np.arange(span, len(samples) - span + 1) * trace["reach"] / len(samples)
                ranges = own if ranges is None else ranges
                steps = running[2 * span :] - 2 * running[span:-span] + running[: -2 * span]
                rises.append(np.interp(ranges, own, steps))
    if ranges is None:
        return np.nan
    is_out = (ranges < _SEARCHED[0] * expected) | (ranges > _SEARCHED[1] * expected)
    shared = np.where(is_out, 0, np.min(rises, axis=0))
    return float(ranges[shared.argmax()]) if shared.max() >= _LEAST_STEP_DB else np.nan
