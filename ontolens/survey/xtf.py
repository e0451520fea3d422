"""Finding the side-scan pings in an XTF file. Their samples stay on disk until they are wanted.

pyxtf gives the layout of the records. Its own reader holds every ping in memory, stops at the first damaged one, and
unpickles an index that lies beside the file.
"""

import ctypes
import mmap
import struct
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ontolens.survey.arrays import Layer
from ontolens.survey.extra import require
from ontolens.survey.georeference import Floats

_FILE_FORMAT, _MAGIC, _SONAR_PACKET = 123, b"\xce\xfa", 0
_PORT, _STARBOARD, _GROUND_RANGE, _DEGREES, _MOST_CHANNELS = 1, 2, 2, 3, 6
_IBM_FLOAT, _IEEE_FLOAT = 1, 5
_PACKET_START = struct.Struct("<2sBxH4xI")  # Magic, type, channels that follow, and length.
_PING_FIELDS = (
    *("Hour", "Minute", "Second", "HSeconds", "SensorXcoordinate", "SensorYcoordinate", "ShipXcoordinate"),
    *("ShipYcoordinate", "Layback", "SensorSpeed", "ShipSpeed", "SensorPrimaryAltitude"),
)
_PROFILE_PINGS, _PROFILE_BINS, _CLEARLY_CLOSER = 200, 64, 0.5
_PING = np.dtype([(name, "f8") for name in _PING_FIELDS])
_TRACE = np.dtype([("ping", "i8"), ("offset", "i8"), ("count", "i8"), ("reach", "f8"), ("weight", "i2")])


class Channel(NamedTuple):
    """One side at one frequency."""

    is_port: bool
    starts_far: bool
    is_ground_range: bool
    sample_type: np.dtype
    traces: np.ndarray
    """For each: its ping's position in `pings`, where its samples lie, their reach in metres, and their weight."""


class Recording:
    def __init__(self, path: Path) -> None:
        self._layouts = require("pyxtf")
        with path.open("rb") as file:
            start = file.read(size := ctypes.sizeof(self._layouts.XTFFileHeader))
            if len(start) < size or start[0] != _FILE_FORMAT:
                raise ValueError("it is not an XTF file")
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._header = header = self._layouts.XTFFileHeader.from_buffer_copy(start)
        if header.channel_count() > _MOST_CHANNELS:
            raise ValueError(f"it has {header.channel_count()} channels, and the limit is {_MOST_CHANNELS}")
        self.says_degrees: bool = header.NavUnits == _DEGREES
        self.skipped_bytes = 0
        self._traces: list[list[tuple[float, ...]]] = [[] for _ in header.ChanInfo]
        self.pings = np.fromiter(self._read_pings(size), _PING)
        used = [number for number, traces in enumerate(self._traces) if traces]
        sides = ([n for n in used if header.ChanInfo[n].TypeOfChannel == side] for side in (_PORT, _STARBOARD))
        self._pairs = [[number for number in pair if number is not None] for pair in zip_longest(*sides)]
        if not self._pairs:
            raise ValueError("it holds no side-scan pings")

    def layers(self) -> list[Layer]:
        """One for each pair of channels. The highest frequency ranks first."""
        frequencies = [self._header.ChanInfo[pair[0]].Frequency for pair in self._pairs]
        is_telling = len(set(frequencies)) == len(frequencies)
        return [
            Layer(f"{frequency:g}kHz" if is_telling else f"pair{number}", (frequency, number))
            for number, frequency in enumerate(frequencies, 1)
        ]

    def channels(self, page: int) -> list[Channel]:
        """Port is written from far to near, unless its echoes clearly run the same way as those to starboard."""
        channels = list(map(self._channel, self._pairs[page]))
        if len(channels) == 2:
            port, starboard = map(self._profile, channels)
            if port[::-1] @ starboard > port @ starboard + _CLEARLY_CLOSER:
                channels[0] = channels[0]._replace(starts_far=False)
        return channels

    def samples(self, channel: Channel, trace: Any) -> Floats:
        """Amplitudes, from near to far."""
        stored = np.frombuffer(self._bytes, channel.sample_type, trace["count"], trace["offset"])
        stored = stored[::-1] if channel.starts_far else stored
        return np.asarray(np.nan_to_num(np.abs(stored), posinf=0) * 2.0 ** -float(trace["weight"]), np.float64)

    def _profile(self, channel: Channel) -> Floats:
        """The mean echo by range, with no mean and a length of 1."""
        total = np.zeros(_PROFILE_BINS)
        for trace in channel.traces[:: 1 + len(channel.traces) // _PROFILE_PINGS]:
            samples = self.samples(channel, trace)
            total += means_between(samples, np.linspace(0, len(samples), _PROFILE_BINS + 1))
        total -= total.mean()
        return total / (np.linalg.norm(total) or 1)

    def _channel(self, number: int) -> Channel:
        info = self._header.ChanInfo[number]
        if info.SampleFormat == _IBM_FLOAT or info.BytesPerSample not in (1, 2, 4):
            raise ValueError("its samples are neither whole numbers of 1, 2 or 4 bytes nor IEEE floats")
        sample_type = np.dtype(f"<{'f' if info.SampleFormat == _IEEE_FLOAT else 'u'}{info.BytesPerSample}")
        traces = np.array(self._traces[number], _TRACE)
        is_port = info.TypeOfChannel == _PORT
        return Channel(is_port, is_port, info.CorrectionFlags == _GROUND_RANGE, sample_type, traces)

    def _read_pings(self, position: int) -> Iterator[tuple[float, ...]]:
        layout = self._layouts.XTFPingHeader
        for number, (start, end, channel_count) in enumerate(self._sonar_packets(position)):
            ping = layout.from_buffer_copy(self._bytes, start)
            self._read_traces(number, start + ctypes.sizeof(layout), end, channel_count)
            yield tuple(getattr(ping, name) for name in _PING_FIELDS)

    def _sonar_packets(self, position: int) -> Iterator[tuple[int, int, int]]:
        """After damage, it goes on from the next packet that it can find."""
        data, least = self._bytes, ctypes.sizeof(self._layouts.XTFPingHeader)
        while position + _PACKET_START.size <= len(data):
            magic, kind, channel_count, length = _PACKET_START.unpack_from(data, position)
            end = position + length
            is_whole = magic == _MAGIC and length >= _PACKET_START.size and end <= len(data)
            if not is_whole or (self.skipped_bytes and data[end : end + 2] not in (_MAGIC, b"")):
                found = data.find(_MAGIC, position + 1)
                end = len(data) if found < 0 else found
                self.skipped_bytes += end - position
            elif kind == _SONAR_PACKET and length >= least:
                yield position, end, channel_count
            position = end

    def _read_traces(self, ping: int, position: int, end: int, channel_count: int) -> None:
        layout, seen = self._layouts.XTFPingChanHeader, set()
        for order in range(min(channel_count, _MOST_CHANNELS)):
            if (offset := position + ctypes.sizeof(layout)) > end:
                return
            trace = layout.from_buffer_copy(self._bytes, position)
            # Some writers leave every channel's number at zero.
            number = (
                order if trace.ChannelNumber in seen or trace.ChannelNumber >= _MOST_CHANNELS else trace.ChannelNumber
            )
            seen.add(number)
            info = self._header.ChanInfo[number]
            count = trace.NumSamples or info.Reserved  # Old files give it once, in the header.
            if (position := offset + count * info.BytesPerSample) > end:
                return
            reach = (info.CorrectionFlags == _GROUND_RANGE and trace.GroundRange) or trace.SlantRange
            if count and 0 < reach < 1e5 and abs(trace.Weight) < 64:
                self._traces[number].append((ping, offset, count, reach, trace.Weight))


def means_between(samples: Floats, places: Floats) -> Floats:
    """Over the stretches between these fractional sample numbers."""
    running = np.concatenate([[0], samples.cumsum()])
    return np.asarray(np.diff(np.interp(places, np.arange(len(running)), running)) / np.diff(places))
