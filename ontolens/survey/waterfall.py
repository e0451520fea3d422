"""A side-scan recording as a picture of the seabed, in square pixels: port on the left, and travel upward."""

import math
from pathlib import Path

import numpy as np

from ontolens.errors import counted
from ontolens.images.reading import Raster
from ontolens.storage.windows import Window
from ontolens.survey.bottom import altitudes
from ontolens.survey.georeference import Floats
from ontolens.survey.navigation import LONGEST_GUESS_SECONDS, TrackGeoreference, ping_times, track_of
from ontolens.survey.source import Source
from ontolens.survey.xtf import Channel, Recording, means_between

_ROUND_SIZES = (1, 1.25, 2, 2.5, 4, 5, 10)  # Times a power of ten, each divides 10 m.
_ROUND_REACH = 10.0
_BRIDGED_PINGS = 3


class Waterfall(Source):
    is_amplitude = True
    nadir: int

    def __init__(self, path: Path, page: int) -> None:
        self._recording = recording = Recording(path)
        channels = recording.channels(page)
        traces = np.concatenate([channel.traces for channel in channels])
        reach = float(np.quantile(traces["reach"], 0.99, method="lower"))
        times = ping_times(recording.pings)
        track = track_of(recording.pings, times, recording.says_degrees)
        self._altitudes, has_altitudes = np.zeros(len(times)), True
        if not all(channel.is_ground_range for channel in channels):
            self._altitudes, has_altitudes = altitudes(recording, channels, times, reach)
        ping_step = float(np.median(np.diff(track.along[channels[0].traces["ping"]])))
        if not ping_step > 0:
            raise ValueError("the sonar does not move")
        self._size = size = _round_size(max(ping_step, float(np.median(traces["reach"] / traces["count"]))))
        self._longest_bridge = max(size, _BRIDGED_PINGS * ping_step / 2)
        self.nadir = round(math.ceil(reach / _ROUND_REACH - 1e-3) * _ROUND_REACH / size)
        super().__init__(path, math.ceil(track.along[-1] / size), 2 * self.nadir)
        self.spacing, self._top = (size, size), self.height * size
        if track.points is not None:
            self.georeference = TrackGeoreference(track, self._top, self.nadir, size)

        is_usable = track.is_known & np.isfinite(self._altitudes)
        self._channels = [each._replace(traces=each.traces[is_usable[each.traces["ping"]]]) for each in channels]
        self._channels_along = [track.along[each.traces["ping"]] for each in self._channels]
        self.notes = self._notes(int(np.count_nonzero(~is_usable)), has_altitudes)

    def _notes(self, left_out: int, has_altitudes: bool) -> list[str]:
        notes = [] if has_altitudes else [f"{self.path} has no altitudes, so the bottom was found from its echoes."]
        if left_out:
            notes.append(
                f"Left out {counted(left_out, 'ping')} of {self.path} with no position or no altitude within"
                f" {LONGEST_GUESS_SECONDS:g} s."
            )
        if skipped := self._recording.skipped_bytes:
            notes.append(f"Passed over {counted(skipped, 'byte')} of {self.path} where it is damaged or cut short.")
        if self.georeference is None:
            notes.append(f"{self.path} has no positions. Its pings are spaced by their speed.")
        elif self.georeference.crs is None:
            notes.append(f"{self.path} has positions in metres, and XTF does not say of which coordinate system.")
        return notes

    def _read(self, window: Window) -> Raster:
        values = np.full((window.height, window.width), np.nan, np.float32)
        tops = self._top - np.arange(window.row, window.row + window.height) * self._size
        to_starboard = np.arange(window.column, window.column + window.width) - self.nadir
        for channel, along in zip(self._channels, self._channels_along, strict=True):
            columns = np.flatnonzero((to_starboard < 0) == channel.is_port)
            columns = columns[::-1] if channel.is_port else columns
            if columns.size and along.size:
                nearest = abs(to_starboard[columns[0]] + 0.5) - 0.5
                values[:, columns] = self._rows(
                    channel, along, tops, (nearest + np.arange(columns.size + 1)) * self._size
                )
        return Raster(values, np.isfinite(values), str(self.path))

    def _rows(self, channel: Channel, along: Floats, tops: Floats, edges: Floats) -> Floats:
        """Each is the mean of the pings that fall in it, or else the nearest. `edges` are ground ranges."""
        first, end = np.searchsorted(along, (tops - self._size, tops))
        middles = tops - self._size / 2
        nearest = np.interp(middles, along, np.arange(len(along))).round().astype(np.intp)
        is_bridged = (first == end) & (np.abs(along[nearest] - middles) <= self._longest_bridge)
        first, end = np.where(is_bridged, (nearest, nearest + 1), (first, end))
        rows = np.full((len(tops), len(edges) - 1), np.nan)
        for row in np.flatnonzero(first < end):
            lines = np.array(
                [self._on_ground(channel, trace, edges) for trace in channel.traces[first[row] : end[row]]]
            )
            counts = np.isfinite(lines).sum(axis=0)
            np.divide(np.nansum(lines, axis=0), counts, out=rows[row], where=counts > 0)
        return rows

    def _on_ground(self, channel: Channel, trace: np.void, edges: Floats) -> Floats:
        """Slant-range correction for a flat seabed. The water column lies before the first edge, and so drops out."""
        samples = self._recording.samples(channel, trace)
        altitude = 0 if channel.is_ground_range else self._altitudes[trace["ping"]]
        places = np.hypot(edges, altitude) * (len(samples) / trace["reach"])
        means = means_between(samples, places)
        return np.where((places[1:] <= len(samples) + 1e-6) & samples.any(), means, np.nan)


def _round_size(metres: float) -> float:
    power = 10.0 ** math.floor(math.log10(metres))
    return float(f"{min(_ROUND_SIZES, key=lambda size: abs(math.log(size * power / metres))) * power:.3g}")
