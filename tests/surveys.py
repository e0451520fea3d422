"""Simulated survey files."""

import ctypes
from pathlib import Path

import numpy as np
import pyxtf
import rasterio
from rasterio.transform import Affine
from rasterio.warp import transform

UTM = "EPSG:32632"
WEST, NORTH = 500_000.0, 6_000_000.0
GRID = Affine(0.25, 0, WEST, 0, -0.25, NORTH)  # So that a chip of 10 m has 40 pixels.

REACH, SAMPLES, ALTITUDE, PING_STEP, PINGS = 30.0, 300, 8.0, 0.2, 201
COURSE = np.radians(30)
TARGET = (22.0, -14.0)  # Metres along the track, and to starboard.


def speckle(height=80, width=120, seed=0):
    return np.random.default_rng(seed).integers(30, 220, (height, width), dtype=np.uint8)


def save_geotiff(path, values, crs=UTM, grid=GRID, **profile):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    bands = np.moveaxis(np.atleast_3d(values), -1, 0)
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, grid, values.dtype, **profile) as dataset:
        dataset.write(bands)
    return Path(path)


def records(collection):
    with collection._workspace.read() as view:
        return {image.name: image for image in view.reader.all_images()}


def on_ground(along, to_starboard):
    east = along * np.sin(COURSE) + to_starboard * np.cos(COURSE)
    return WEST + east, NORTH + along * np.cos(COURSE) - to_starboard * np.sin(COURSE)


def xtf_bytes(alter=lambda number, ping: None, *, degrees=True, port_starts_far=True, frequencies=(600,)):
    """A straight line of 40 m over a flat seabed, with one bright target. `alter` may spoil each ping's header."""
    header, random = pyxtf.XTFFileHeader(), np.random.default_rng(0)
    header.NavUnits, header.NumberOfSonarChannels = 3 * degrees, 2 * len(frequencies)
    for number, info in enumerate(header.ChanInfo[: header.NumberOfSonarChannels]):
        info.TypeOfChannel, info.BytesPerSample, info.Frequency = 1 + number % 2, 2, frequencies[number // 2]
    slant = (np.arange(SAMPLES) + 0.5) * REACH / SAMPLES
    ground = np.sqrt(np.maximum(slant**2 - ALTITUDE**2, 0))
    xs, ys = on_ground(np.arange(PINGS) * PING_STEP, 0)
    xs, ys = transform(UTM, "EPSG:4326", xs, ys) if degrees else (xs, ys)
    packets = [bytes(header)]
    for number in range(PINGS):
        ping, traces = pyxtf.XTFPingHeader(), b""
        ping.Hour, ping.Second, ping.HSeconds = 12, number // 10, number % 10 * 10
        ping.SensorXcoordinate, ping.SensorYcoordinate = xs[number], ys[number]
        ping.SensorPrimaryAltitude, ping.SensorSpeed = ALTITUDE, 10 * PING_STEP * 3600 / 1852
        for channel in range(header.NumberOfSonarChannels):
            side, trace = (-1, 1)[channel % 2], pyxtf.XTFPingChanHeader()
            trace.ChannelNumber, trace.NumSamples, trace.SlantRange = channel, SAMPLES, REACH
            echo = np.where(ground > 0, 1000 * (1 + channel // 2) * ALTITUDE / slant, 10)
            echo[np.hypot(number * PING_STEP - TARGET[0], side * ground - TARGET[1]) < 0.6] = 20_000
            echo = (echo * random.uniform(0.8, 1.2, SAMPLES)).astype("<u2")
            traces += ctypes.string_at(ctypes.byref(trace), 64) + echo[:: side if port_starts_far else 1].tobytes()
        ping.NumChansToFollow, ping.NumBytesThisRecord = header.NumberOfSonarChannels, 256 + len(traces)
        alter(number, ping)
        packets.append(ctypes.string_at(ctypes.byref(ping), 256) + traces)
    return b"".join(packets)


def save_xtf(path, *how, **options):
    Path(path).write_bytes(xtf_bytes(*how, **options))
    return Path(path)
