import io
import re
import struct
import zlib

import numpy as np
import pytest
import tifffile
from helpers import noise
from PIL import Image
from servers import running

from ontolens.web import limits
from ontolens.web.uploads import safe_name


def encoded(values, format="PNG", **options):
    content = io.BytesIO()
    Image.fromarray(values).save(content, format, **options)
    return content.getvalue()


def tiff(values):
    content = io.BytesIO()
    tifffile.imwrite(content, values, photometric="minisblack")
    return content.getvalue()


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + encoded(noise(0))[24:29]
    return encoded(noise(0))[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded(noise(0))[33:]


def tiff_claiming(side):
    content = io.BytesIO(tiff(noise(0).astype(np.uint16)))
    with tifffile.TiffFile(content) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages[0].tags[tag].overwrite(side)
    return content.getvalue()


def upload(client, content, name="query.png"):
    return client.post("/api/uploads", params={"name": name}, content=content)


def folder_of(client):
    return client.server.uvicorn.config.app.state.uploads._folder


def test_every_format_is_taken_and_shown(chips, serve):
    client, deep = serve(chips), noise(7).astype(np.uint16) * 250
    files = [encoded(noise(7), each) for each in ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")]
    for content in [*files, encoded(deep), tiff(deep)]:
        answer = upload(client, content, "bar 7.img").json()
        assert answer["name"] == "bar 7.img"
        thumbnail = client.get(f"/api/uploads/{answer['upload']}/thumbnail")
        assert thumbnail.headers["content-type"] == "image/png"
        assert np.asarray(Image.open(io.BytesIO(thumbnail.content)).convert("L")).std() > 10


def test_the_id_comes_from_the_content(chips, serve):
    client = serve(chips)
    first, again = (upload(client, encoded(noise(7)), name).json() for name in ("a.png", "b.png"))
    assert first["upload"] == again["upload"] != upload(client, encoded(noise(8)), "a.png").json()["upload"]
    assert [each.name for each in (folder_of(client) / first["upload"]).iterdir()] == ["b.png"]


def test_a_refusal_names_the_users_file_and_keeps_nothing(chips, serve):
    client = serve(chips)
    for content, cause in [
        (b"", "is not an image"),
        (b"name,view\n", "is not an image"),
        (b"II*\0 and no more", "cannot be read"),
        (encoded(noise(1))[:900], "cannot be read"),
        (tiff(np.stack([noise(1), noise(2)])), "has several pages"),
        (tiff(np.zeros((100, 2, 2), np.uint8)), "has several pages"),
        (encoded(noise(1), "GIF", save_all=True, append_images=[Image.fromarray(noise(2))]), "has several pages"),
        (tiff(noise(1) / 7), "holds float64 values"),
        (png_claiming(6000), "has more than 25 million pixels"),
        (png_claiming(12_000), "has more than 25 million pixels"),
        (png_claiming(100_000), "has more than 25 million pixels"),
        (tiff_claiming(100_000), "has more than 25 million pixels"),
    ]:
        answer = upload(client, content, "mine.png")
        assert answer.status_code == 400
        assert answer.json()["detail"].startswith(f"mine.png {cause}")
        assert not re.search("/|--", answer.json()["detail"])
    assert list(folder_of(client).iterdir()) == []


def test_a_body_past_the_limit_is_refused_as_it_arrives(chips, serve, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UPLOAD_BYTES", 2**20)
    client = serve(chips)
    assert upload(client, iter([bytes(2**19)] * 3)).status_code == 413
    assert list(folder_of(client).iterdir()) == []


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("../../up.png", "up.png"),
        ("C:\\Users\\me\\Größe 1.tif", "Größe 1.tif"),
        ("..", "image"),
        ("a\0b\n:c?.png", "ab_c_.png"),
        ("nul.png", "_nul.png"),
        ("é" * 300 + ".png", "é" * 58 + ".png"),
    ],
)
def test_a_name_is_never_a_path(given, safe):
    assert safe_name(given) == safe


def test_those_used_longest_ago_go_first_and_all_go_with_the_server(chips, monkeypatch):
    monkeypatch.setattr(limits, "MOST_KEPT_UPLOAD_BYTES", 2.5 * len(encoded(noise(1))))
    with running(chips.path) as client:
        one, two = (upload(client, encoded(noise(seed))).json()["upload"] for seed in (1, 2))
        client.get(f"/api/uploads/{one}/thumbnail")
        three = upload(client, encoded(noise(3)), "../../three.png").json()["upload"]
        folder = folder_of(client)
        assert set(folder.glob("*/*")) == {folder / one / "query.png", folder / three / "three.png"}
        gone = client.get(f"/api/uploads/{two}/thumbnail")
        assert (gone.status_code, "Upload it again" in gone.json()["detail"]) == (404, True)
    assert not folder.exists()
