"""Where the sonar was at each ping, from navigation that has gaps, repeats and spikes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, median_filter

from ontolens.survey.georeference import WGS84, Coordinates, Floats, Georeference, transformed, utm_zone
from retrieval.picture import Mask

LONGEST_GUESS_SECONDS = 10.0  # A ping farther than this from a position or an altitude is left out.
NEIGHBOURS = 31  # The values among which one may be a spike.

_SPIKE_METRES, _SPIKE_SECONDS = 5.0, 5.0
_FAR_DEGREES = 5.0
_SMOOTHING_SECONDS = 1.0
_COURSE_METRES = 5.0  # The course is that between the points this far ahead and behind.
_METRES_PER_KNOT_SECOND = 1852 / 3600


class Track(NamedTuple):
    """A value for each ping."""

    along: Floats
    """Metres travelled."""
    points: Floats | None
    """x and y. None if the file has no positions."""
    crs: str | None
    layback: float
    is_known: Mask


class TrackGeoreference(Georeference):
    """Rows lie square to the course over ground. A compass may be magnetic, and XTF does not say."""

    def __init__(self, track: Track, top: float, nadir: int, pixel_size: float) -> None:
        """`top` is the distance along the track of the picture's top edge."""
        super().__init__(track.crs)
        assert track.points is not None
        along, first = np.unique(track.along, return_index=True)
        self._path = make_interp_spline(along, track.points[first], k=1)
        self._ends, self._layback = along[[0, -1]], track.layback
        self._top, self._nadir, self._pixel_size = top, nadir, pixel_size

    def to_world(self, rows: ArrayLike, columns: ArrayLike) -> Coordinates:
        along = self._top - np.asarray(rows, np.float64) * self._pixel_size - self._layback
        on_track = np.clip(along, *self._ends)
        ahead, behind = (self._path(np.clip(on_track + way * _COURSE_METRES, *self._ends)) for way in (1, -1))
        course = (ahead - behind) @ [1, 1j]
        to_starboard = (np.asarray(columns, np.float64) - self._nadir) * self._pixel_size
        offset = (along - on_track - 1j * to_starboard) * np.exp(1j * np.angle(course))
        points = self._path(on_track) @ [1, 1j] + offset
        return points.real, points.imag


def ping_times(pings: np.ndarray) -> Floats:
    """Seconds, always rising. Pings that share a time stamp, or have a wrong one, are spread evenly."""
    stamps = pings["Hour"] * 3600 + pings["Minute"] * 60 + pings["Second"] + pings["HSeconds"] / 100
    stamps = np.unwrap(stamps, period=86400)
    numbers = np.arange(len(pings), dtype=np.float64)
    good = np.flatnonzero(is_new(stamps[:, None]))
    if len(good) > 1:
        good = good[~_spikes(numbers[good], stamps[good, None], _SPIKE_SECONDS)]
        good = good[is_new(np.maximum.accumulate(stamps[good])[:, None])]
    return _interpolated(numbers, good, stamps) if len(good) > 1 else numbers / 10


def track_of(pings: np.ndarray, times: Floats, says_degrees: bool) -> Track:
    sensor, ship = (np.c_[pings[f"{who}Xcoordinate"], pings[f"{who}Ycoordinate"]] for who in ("Sensor", "Ship"))
    for points in (sensor, ship):
        good, crs, metres = _fixes(points, says_degrees)
        if len(good) > 1:
            good = good[~_spikes(times[good], metres[good], _SPIKE_METRES)]
        if len(good) > 1:
            path = _smoothed(times, _interpolated(times, good, metres))
            along = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]
            is_the_ships = np.array_equal(points[good], ship[good])
            layback = float(np.median(np.nan_to_num(pings["Layback"][good]))) if is_the_ships else 0.0
            return Track(along, path, crs, layback, is_near(times, good))
    for speeds in (pings["SensorSpeed"], pings["ShipSpeed"]):
        if (good := np.flatnonzero((speeds > 0) & (speeds < 50))).size:
            steps = np.interp(times, times[good], speeds[good])[1:] * _METRES_PER_KNOT_SECOND * np.diff(times)
            return Track(np.r_[0, steps.cumsum()], None, None, 0.0, np.ones(len(times), np.bool_))
    raise ValueError("its pings have neither positions nor speeds, so the distance between them is unknown")


def _fixes(points: Floats, says_degrees: bool) -> tuple[np.ndarray, str | None, Floats]:
    """The pings that bring a new position; the CRS; and the positions in its metres."""
    good = np.flatnonzero(np.isfinite(points).all(axis=1) & points.any(axis=1))
    good = good[is_new(points[good])]
    if len(good) < 2:
        return good, None, points
    middle = np.quantile(points[good], 0.5, axis=0, method="nearest")
    offsets = np.abs(points[good] - middle)
    if (np.abs(middle) > (360, 90)).any() or not (says_degrees or np.median(offsets.max(axis=1)) < 0.1):
        return good, None, points
    good = good[(np.minimum(offsets, np.abs(offsets - 360)) < _FAR_DEGREES).all(axis=1) & (abs(points[good, 1]) < 90)]
    crs, metres = utm_zone(*middle), np.zeros_like(points)
    metres[good] = np.transpose(transformed(WGS84, crs, *points[good].T))
    return good, crs, metres


def is_new(values: Floats) -> Mask:
    """A receiver is slower than a sonar, so a value holds for the first of the pings that repeat it."""
    return np.asarray((np.diff(values, axis=0, prepend=np.nan) != 0).any(axis=1))


def _spikes(times: Floats, values: Floats, tolerance: float) -> Mask:
    """The values that stray from where the pace of their neighbours puts them."""
    steps = np.diff(times)[:, None]
    pace = median_filter(np.diff(values, axis=0) / steps, (NEIGHBOURS, 1), mode="mirror")
    drift = values - np.vstack([np.zeros_like(values[:1]), (pace * steps).cumsum(axis=0)])
    return np.asarray(np.linalg.norm(drift - median_filter(drift, (NEIGHBOURS, 1), mode="mirror"), axis=1) > tolerance)


def _interpolated(times: Floats, good: np.ndarray, values: Floats) -> Floats:
    """Linearly between the good values, and beyond them at the pace of the nearest few."""
    inside = np.clip(times, times[good[0]], times[good[-1]])
    result = make_interp_spline(times[good], values[good], k=1)(inside)
    for beyond, few in ((times < inside, good[:NEIGHBOURS]), (times > inside, good[-NEIGHBOURS:])):
        pace = (values[few[-1]] - values[few[0]]) / (times[few[-1]] - times[few[0]])
        result[beyond] += np.multiply.outer((times - inside)[beyond], pace)
    return np.asarray(result)


def _smoothed(times: Floats, points: Floats) -> Floats:
    """Jitter would lengthen the track. Each stretch between pauses in the recording is smoothed by itself."""
    steps = np.diff(times)
    sigma = min(100, _SMOOTHING_SECONDS / float(np.median(steps)))
    margin, stretches = int(4 * sigma) + 1, []
    for stretch in np.split(points, 1 + np.flatnonzero(steps > _SMOOTHING_SECONDS + 2 * np.median(steps))):
        extended = np.pad(stretch, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
        stretches.append(gaussian_filter1d(extended, sigma, axis=0)[margin:-margin])
    return np.vstack(stretches)


def is_near(times: Floats, good: np.ndarray) -> Mask:
    first = np.searchsorted(times[good], times - LONGEST_GUESS_SECONDS)
    return np.asarray(first < np.searchsorted(times[good], times + LONGEST_GUESS_SECONDS, "right"))
