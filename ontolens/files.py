"""Paths as a collection stores them, and files that appear whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from ontolens.errors import OntolensError, listed

StrPath = str | os.PathLike[str]


class Locator:
    """Turns paths into the stored form: links resolved, relative to `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: dict[str, str] = {}

    def stored(self, path: StrPath) -> str:
        # Plain strings and one resolution for each folder: pathlib would cost more than reading a chip.
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)  # noqa: PTH114
        if folder not in self._folders:
            resolved = Path(folder).resolve()
            same_drive = resolved.anchor == self.root.anchor
            relative = Path(os.path.relpath(resolved, self.root)) if same_drive else resolved
            self._folders[folder] = "" if relative == Path() else relative.as_posix() + "/"
        return self._folders[folder] + name


def located(root: Path, stored: str) -> Path:
    folder, _, name = stored.rpartition("/")
    return _folder(root, folder) / name


@lru_cache(maxsize=1024)
def _folder(root: Path, stored: str) -> Path:
    return Path(os.path.normpath(root / stored))


def content_hash(path: StrPath) -> str:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def remembered_hash(path: StrPath) -> str:
    """As `content_hash`, for a file that each of its chips asks about."""
    status = os.stat(path)  # noqa: PTH116
    return _hash_once(os.fspath(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _hash_once(path: str, *_version: int) -> str:
    return content_hash(path)


@contextmanager
def claimed(folder: Path, names: list[str], kind: str, option: str) -> Iterator[None]:
    """For writing these files in place of all that the last run of this kind wrote, as a list in the folder tells."""
    if folder.exists() and not folder.is_dir():
        raise OntolensError(f"{folder} is a file, and {option} takes a folder.")
    listing = folder / f".ontolens-{kind}"
    earlier = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    if others := [name for name in names if name not in earlier and (folder / name).exists()]:
        raise OntolensError(f"That would replace {listed(others)} in {folder}. Give {option} another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    listing.write_text("\n".join(sorted({*earlier, *names})), encoding="utf-8")
    yield
    for path in folder.iterdir():
        if path.name in earlier and path.name not in names:
            path.unlink()
    listing.write_text("\n".join(sorted(names)), encoding="utf-8")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write to a temporary file that takes the place of `path` only once it is complete."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise OntolensError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)
