"""Small results that are kept as a file each, such as thumbnails."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ontolens import cache
from ontolens.errors import OntolensError
from ontolens.files import replacing


def kept_file(folder: Path, made_from: object, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for the same `repr(made_from)`, if that is whole. With no room to keep it, it is only made."""
    path = folder / hashlib.sha256(repr((cache.LAYOUT, made_from)).encode()).hexdigest()[:32]
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[-4:] == _checksum(path, stored[:-4]):
            return stored[:-4]
    data = make()
    with suppress(OSError, OntolensError):
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(data + _checksum(path, data))
    return data


def _checksum(path: Path, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(path.name.encode())).to_bytes(4)
