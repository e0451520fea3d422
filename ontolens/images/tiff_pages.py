"""Finding the pages of a TIFF that are images. Overviews and masks are not."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tifffile import TiffPage

MAX_PAGES = 5000
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def opened_page(path: Path, page: int) -> Iterator["TiffPage"]:
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        is_first = not page and tiff.pages and _is_image(tiff.pages.first)  # Then the others need no listing.
        yield tiff.pages[0 if is_first else places(path)[page]].aspage()


def places(path: Path) -> list[int]:
    """Where its images are among the file's pages."""
    status = path.stat()
    return _places(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=16)
def _places(path: Path, *_state: int) -> list[int]:
    """Kept, or a stack would be gone through once for each of its pages."""
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        pages = [page.aspage() for page in islice(tiff.pages, MAX_PAGES + 1)]
    checked_count(len(pages))
    return [place for place, page in enumerate(pages) if _is_image(page)] or [0]


def _is_image(page: "TiffPage") -> bool:
    return not (page.is_reduced or page.is_mask)


def checked_count(count: int) -> int:
    if not 0 < count <= MAX_PAGES:
        raise ValueError(f"it has more than {MAX_PAGES:,} pages, which is the limit" if count else "it has no pages")
    return count
