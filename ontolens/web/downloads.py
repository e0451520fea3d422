"""Pictures and tables, for the browser to show or save."""

import codecs
import io
import tempfile
from collections.abc import Iterator
from typing import IO

from starlette.responses import Response, StreamingResponse

from ontolens.batches import batched
from ontolens.tables.writing import Rows, write_csv

_PIECE_BYTES = 2**20


class PngResponse(Response):
    media_type = "image/png"


class CsvResponse(Response):
    media_type = "text/csv"


def csv_download(rows: Rows, name: str) -> Response:
    """A large one waits on disk, so a slow client holds neither memory nor a `Collection`."""
    file = tempfile.SpooledTemporaryFile(_PIECE_BYTES)  # noqa: SIM115
    file.write(codecs.BOM_UTF8)  # It tells Excel that the file is UTF-8.
    for batch in batched(rows):
        write_csv(batch, text := io.StringIO())
        file.write(text.getvalue().encode())
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
    return StreamingResponse(_pieces(file), headers=headers, media_type=CsvResponse.media_type)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece
