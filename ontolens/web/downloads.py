"""Pictures and tables, for the browser to show or save."""

import io

from starlette.responses import Response

from ontolens.tables.writing import Rows, write_csv


class PngResponse(Response):
    media_type = "image/png"


class CsvResponse(Response):
    media_type = "text/csv"


def csv_download(rows: Rows, name: str) -> Response:
    """The byte-order mark tells Excel that the file is UTF-8."""
    write_csv(rows, text := io.StringIO())
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return CsvResponse(text.getvalue().encode("utf-8-sig"), headers=headers)
