"""Copying a collection while it is in use."""

import os
import secrets
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from ontolens.errors import OntolensError, counted, disk_full, is_disk_full
from ontolens.files import located
from ontolens.storage.database import FILE_NAME, Database
from ontolens.storage.reader import Reader


@dataclass
class BackupReport:
    folder: Path
    images: int
    files_out_of_reach: int
    """The image files that the collection finds and the backup, from where it lies, does not."""

    def __str__(self) -> str:
        lines = [f"Backed up the records of {counted(self.images, 'image')} to {self.folder}. No image file is copied."]
        if self.files_out_of_reach:
            lines.append(
                f"From there, {counted(self.files_out_of_reach, 'image file')} cannot be found by relative path. Put"
                " the backup in the collection's place to use it, or `add` the images' folder to it."
            )
        return "\n".join(lines)

    __repr__ = __str__


def back_up(database: Database, folder: Path) -> BackupReport:
    """One revision becomes a collection in `folder`, whole or not at all. No writer has to wait."""
    if folder.exists() and not folder.is_dir():
        raise OntolensError(f"{folder} is a file, and a backup is a folder. Name a new one.")
    if any((folder / name).exists() for name in (FILE_NAME, f"{FILE_NAME}-wal")):
        raise OntolensError(f"{folder} already holds a collection, and a backup replaces none. Name a new folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f".{FILE_NAME}.*.partial*"):
        abandoned.unlink()
    partial = folder / f".{FILE_NAME}.{secrets.token_hex(4)}.partial"
    try:
        with database.read() as reader:
            count, paths = reader.image_count(), reader.values("SELECT DISTINCT path FROM images WHERE path NOT NULL")
            _copy(reader, partial)
        partial.rename(folder / FILE_NAME)
    except sqlite3.OperationalError as error:
        raise disk_full(folder) if is_disk_full(error) else OntolensError(f"{folder}: {error}.") from error
    finally:
        for leftover in folder.glob(f"{partial.name}*"):
            leftover.unlink()
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
    _sync(folder)
    lost = sum(not located(folder, path).is_file() and located(database.root, path).is_file() for path in paths)
    return BackupReport(folder, count, lost)


def _copy(reader: Reader, path: Path) -> None:
    with closing(sqlite3.connect(path)) as copy:
        reader.connection.backup(copy)
        copy.execute("PRAGMA journal_mode = WAL")  # A read-only connection does not pass that on.
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            fault = verdict.splitlines()[-1]
            raise OntolensError(f"{reader.root / FILE_NAME} is damaged ({fault}). Restore an earlier backup.")


def _sync(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
