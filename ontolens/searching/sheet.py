"""A picture of a search: the query beside its hits, each with a caption."""

import importlib.util
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from ontolens.cache.view import View
from ontolens.errors import OntolensError
from ontolens.files import Locator, replacing
from ontolens.images.own_pictures import MARK
from ontolens.images.thumbnails import SIDE
from ontolens.searching.hits import Hits
from ontolens.searching.tiles import Tile, panel

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".pdf": "PDF"}
MOST_TILES = 300

_COLUMNS = 5
_GAP, _LINE, _HEADER = 18, 19, 66
_INK, _SOFT, _FRAME, _ACCENT, _WARNING = "#14202b", "#55626e", "#c9d1d8", "#0b6bcb", "#b3400c"


def save_sheet(view: View, results: Sequence[Hits], path: Path) -> None:
    """Several results stand one below another."""
    if path.suffix.lower() not in FORMATS:
        raise OntolensError(f"{path}: a sheet is saved as {', '.join(FORMATS)}.")
    searched_with = [Path(query.name).resolve() for hits in results for query in hits.queries if query.picture]
    if view.reader.images_at(Locator(view.reader.root).stored(path)) or path.resolve() in searched_with:
        raise OntolensError(f"{path} is one of the images. Give the sheet another name.")
    if (tiles := sum(len(hits) + len(hits.queries) for hits in results)) > MOST_TILES:
        raise OntolensError(f"A sheet holds up to {MOST_TILES} pictures, and this would have {tiles:,}. Lower -k.")
    blocks = [_draw(view, hits) for hits in results]
    sheet, top = Image.new("RGB", (blocks[0].width, sum(block.height for block in blocks)), "white"), 0
    for block in blocks:
        sheet.paste(block, (0, top))
        top += block.height
    (marked := PngInfo()).add_text("Creator", MARK)
    with replacing(path) as file:
        sheet.save(file, FORMATS[path.suffix.lower()], quality=92, compress_level=3, pnginfo=marked, comment=MARK)


def _draw(view: View, hits: Hits) -> Image.Image:
    queries, found, is_simulated = panel(view, hits.queries, hits.hits, hits.details)
    lines = 2 + max(len(tile.lines) for tile in (*queries, *found))
    pitch_x, pitch_y = SIDE + _GAP, SIDE + _GAP + 6 + _LINE * lines
    rows = max(len(queries), math.ceil(len(found) / _COLUMNS))
    block = Image.new("RGB", (2 * _GAP + (_COLUMNS + 1) * pitch_x, _HEADER + rows * pitch_y), "white")

    draw, width = ImageDraw.Draw(block), block.width - 2 * _GAP
    _write(draw, (_GAP, 12), f"Nearest to {hits.query}", _font(18, bold=True), _INK, width - 180)
    _write(draw, (_GAP, 38), hits.among, _font(14), _SOFT, width)
    if is_simulated:
        draw.text((block.width - _GAP, 12), "Simulated data", _WARNING, _font(18, bold=True), anchor="ra")
    for row, tile in enumerate(queries):
        _draw_tile(block, tile, _GAP, _HEADER + row * pitch_y)
    for position, tile in enumerate(found):
        row, column = divmod(position, _COLUMNS)
        _draw_tile(block, tile, 2 * _GAP + (column + 1) * pitch_x, _HEADER + row * pitch_y)
    return block


def _draw_tile(block: Image.Image, tile: Tile, left: int, top: int) -> None:
    draw, accent = ImageDraw.Draw(block), _ACCENT if tile.is_query else None
    draw.rectangle((left, top, left + SIDE - 1, top + SIDE - 1), "#eef1f4")
    if tile.picture:
        corner = (left + (SIDE - tile.picture.width) // 2, top + (SIDE - tile.picture.height) // 2)
        block.paste(tile.picture, corner, tile.picture)
    else:
        draw.text((left + SIDE // 2, top + SIDE // 2), "no image file", _SOFT, _font(14), anchor="mm")
    edge = 3 if accent else 1
    draw.rectangle(
        (left - edge, top - edge, left + SIDE - 1 + edge, top + SIDE - 1 + edge), outline=accent or _FRAME, width=edge
    )
    lines = [
        (tile.title, _font(14, bold=True), accent or _INK),
        (tile.short_name, _font(13), _INK),
        *((line, _font(13), _SOFT) for line in tile.lines),
    ]
    for line, (text, font, colour) in enumerate(lines):
        _write(draw, (left, top + SIDE + 7 + line * _LINE), text, font, colour, SIDE)


def _write(
    draw: ImageDraw.ImageDraw, at: tuple[int, int], text: str, font: ImageFont.FreeTypeFont, colour: str, width: int
) -> None:
    """One line, in smaller type if it is a little too long, and cut in the middle if that is not enough."""
    shown = text = " ".join(text.split())
    if font.getlength(text) > width:
        font = font.font_variant(size=font.size - 2)
    keep = min(len(text), width // 4) // 2
    while font.getlength(shown) > width:
        shown, keep = f"{text[:keep]}…{text[len(text) - keep :]}", keep - 1
    draw.text(at, shown, colour, font)


@cache
def _font(size: int, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu, which covers far more scripts than Pillow's own font. Importing matplotlib would be slow."""
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    folder = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / f"DejaVuSans{'-Bold' if bold else ''}.ttf", size)
