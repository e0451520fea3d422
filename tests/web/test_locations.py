"""Where chips lie, on simulated mosaics."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from surveys import NORTH, UTM, WEST, save_geotiff, speckle

CHIP = "<b>.tif@40,80"


@pytest.fixture
def mosaic(collection):
    values = speckle(80, 1200)
    values[:40, :40] = 0
    collection.add(save_geotiff("<b>.tif", values, nodata=0), chip="10m", descriptor="pixels")
    return collection


def test_locations_and_overviews(mosaic, serve):
    Image.fromarray(speckle(40, 40)).save("whole.png")
    mosaic.add("whole.png", pixel_size=0.25)
    client = serve(mosaic)
    (found,) = client.post("/api/locations", json={"names": ["whole.png", CHIP]}).json()
    assert (found["source"], found["canvas"]["height"], found["canvas"]["width"]) == ("<b>.tif", 80, 1200)
    (chip,) = found["images"]
    assert (chip["window"], chip["crs"], chip["centre"]) == ([40, 80, 40, 40], UTM, [WEST + 25, NORTH - 15])

    response = client.get("/api/overview", params={"name": CHIP})
    alpha = np.array(Image.open(io.BytesIO(response.content)))[..., -1]
    assert alpha.shape == (80, 1200) and (alpha[0, 0], alpha[-1, -1]) == (0, 255)
    for kept in (mosaic.path / "cache/overviews").iterdir():
        kept.write_bytes(b"damaged")
    again = client.get("/api/overview", params={"name": CHIP}, headers={"If-None-Match": response.headers["ETag"]})
    assert again.status_code == 304
    assert "is not a chip" in client.get("/api/overview", params={"name": "whole.png"}).json()["detail"]

    Path("<b>.tif").unlink()
    (found,) = client.post("/api/locations", json={"names": [CHIP]}).json()
    assert found["canvas"] is None and found["images"] == [chip]


@pytest.mark.parametrize("width", [1360, 375])
def test_the_pages_show_where_chips_lie(mosaic, serve, page, width):
    def box(selector):
        return page.locator(selector).evaluate("each => each.getBoundingClientRect().toJSON()")

    page.set_viewport_size({"width": width, "height": 800})
    client = serve(mosaic)
    page.goto(str(client.build_request("GET", "/image", params={"name": CHIP}).url))
    expect(page.locator("#location")).to_contain_text("500025.00, 5999985.00")
    expect(page.locator("#location figcaption")).to_contain_text("<b>.tif")
    expect(page.locator("#location .state")).to_have_count(0)
    source, chip = box("#location image"), box("#location rect.halo")
    assert (chip["x"] - source["x"]) / source["width"] == pytest.approx(80 / 1200, abs=0.01)
    expect(page.locator("#measurements")).to_contain_text("None yet")
    page.get_by_role("button", name="Close up").click()
    assert box("#location rect.halo")["width"] > 2 * chip["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.get_by_role("link", name="Find similar").click()
    hits = mosaic.search(CHIP)
    expect(page.locator("#hit-locations .hit text")).to_have_text([str(hit.rank) for hit in hits][::-1])
    expect(page.locator("#hit-locations a.own")).to_have_attribute("data-chip", CHIP)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("#facets h2")).to_contain_text(["Position"])
    page.locator("[data-facet=longitude] summary").dispatch_event("click")
    least, most = (page.locator(f"[data-key='ol:longitude {end}']") for end in ("least", "most"))
    assert float(most.get_attribute("placeholder")) - float(least.get_attribute("placeholder")) == pytest.approx(
        0.00445, abs=1e-4
    )
    page.locator("#hit-locations .hit circle").last.click()
    expect(page.locator(".query h2")).to_have_text(re.compile(f"^{re.escape(hits[0].name)}$"))
