"""Query images that users send. They wait in a temporary folder, each under the hash of its content."""

import re
import secrets
import shutil
import threading
from collections import OrderedDict
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Annotated, NamedTuple

import anyio
from fastapi import Depends, HTTPException, Request

from ontolens.collection import Collection
from ontolens.errors import OntolensError, plain_errors
from ontolens.files import content_hash
from ontolens.web import limits
from ontolens.web.site import Site

_MOST_NAME_BYTES = 120
_UNSAFE = re.compile(r'[<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)  # On Windows.


class _Kept(NamedTuple):
    file: Path
    size: int


class Uploads:
    """When they pass their limits, those used longest ago go first."""

    def __init__(self, site: Site, folder: Path) -> None:
        self._site, self._folder = site, folder
        self._kept: OrderedDict[str, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    async def add(self, name: str, chunks: AsyncIterable[bytes]) -> tuple[str, Path]:
        """Gives the upload's id and file. Refuses what cannot be searched with."""
        arriving, name = self._new_path(), safe_name(name)
        try:
            with plain_errors():
                async with await anyio.open_file(arriving, "wb") as file:
                    async for chunk in chunks:
                        await file.write(chunk)
            return await self._site.reading.run(lambda collection: self._admit(collection, arriving, name))
        finally:
            arriving.unlink(missing_ok=True)

    async def file(self, upload: str) -> Path:
        """One that has marks comes back from the collection, even after a restart."""
        file = self._used(upload) or await self._site.reading.run(lambda collection: self._recall(collection, upload))
        if file is None:
            raise HTTPException(404, "The server no longer has that uploaded image. Upload it again.")
        return file

    def _new_path(self) -> Path:
        return self._folder / f"{secrets.token_hex(16)}.partial"

    def _admit(self, collection: Collection, arrived: Path, name: str) -> tuple[str, Path]:
        from ontolens.web.upload_checks import check_upload  # Slow to import.

        try:
            check_upload(collection, arrived)
        except OntolensError as error:
            message = str(error).replace(str(arrived), name).replace(arrived.name, name)
            raise OntolensError(message) from error
        upload = content_hash(arrived)
        return upload, self._keep(upload, arrived, name)

    def _recall(self, collection: Collection, upload: str) -> Path | None:
        if (stored := collection.query_file(upload)) is None:
            return None
        with plain_errors():
            (copy := self._new_path()).write_bytes(stored.data)
        return self._keep(upload, copy, safe_name(stored.name))

    def _used(self, upload: str) -> Path | None:
        with self._lock:
            if upload not in self._kept or not self._kept[upload].file.exists():
                return None
            self._kept.move_to_end(upload)
            return self._kept[upload].file

    def _keep(self, upload: str, source: Path, name: str) -> Path:
        with self._lock, plain_errors():
            file = self._folder / upload / name
            file.parent.mkdir(exist_ok=True)
            if (earlier := self._kept.pop(upload, None)) and earlier.file != file:
                earlier.file.unlink(missing_ok=True)
            self._kept[upload] = _Kept(source.replace(file), file.stat().st_size)
            while self._is_overfull():
                shutil.rmtree(self._kept.popitem(last=False)[1].file.parent, ignore_errors=True)
            return file

    def _is_overfull(self) -> bool:
        size = sum(each.size for each in self._kept.values())
        return size > limits.MOST_KEPT_UPLOAD_BYTES or len(self._kept) > limits.MOST_KEPT_UPLOADS


def safe_name(given: str) -> str:
    """The last component, printable and short, which any file system takes."""
    last = "".join(filter(str.isprintable, re.split(r"[/\\]", given)[-1]))
    short = last.encode()[-_MOST_NAME_BYTES:].decode(errors="ignore").strip(". ")
    return _UNSAFE.sub("_", short) or "image"


async def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


TheUploads = Annotated[Uploads, Depends(_uploads)]
