"""The rater's page, in a browser."""

import csv
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

RATER = "rater 1"
PIXELS = """(image) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
}"""


@pytest.fixture
def study(serve, page, ripples):
    """With the rater's link open, and the first pair on show."""
    study = ripples.study()
    study.configure(question="Which is <b>rougher</b>?")
    client = serve(ripples, needs_token=True)
    page.goto(f"{client.base_url}/judge/complexity?token={client.server.site.keys.rater_token('complexity')}")
    expect(page.locator("[name=rater]")).to_be_focused()
    page.keyboard.type(RATER)
    page.keyboard.press("Enter")
    return study


def look(page):
    """Takes as long as a quick rater would, and gives a corner of each image."""
    expect(page.locator(".picture img")).to_have_count(2, timeout=20_000)
    page.wait_for_timeout(320)
    return tuple(each.evaluate(PIXELS) for each in page.locator(".picture img").all())


def saved(page, count):
    expect(page.locator("#tally")).to_contain_text(f"{count} judged", timeout=20_000)
    expect(page.locator("#saved")).to_have_text("All saved", timeout=20_000)


def test_a_run_by_keyboard_alone(page, study, ripples):
    seen = []
    for key in ("ArrowLeft", "ArrowDown", "ArrowRight"):
        seen.append(look(page))
        page.keyboard.press(key)
    assert len({*seen, look(page)}) == 4
    page.keyboard.press("z")
    assert look(page) == seen[-1]
    saved(page, 2)
    page.keyboard.down("ArrowLeft")
    look(page)
    page.keyboard.down("ArrowLeft")  # Held down, the key repeats.
    page.keyboard.up("ArrowLeft")
    saved(page, 3)
    assert page.locator("#booth h1").inner_text() == "Which is <b>rougher</b>?"
    assert "chips" not in page.content()
    ripples.export_judgments("judgments.csv")
    rows = list(csv.DictReader(Path("judgments.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["rater"], row["winner"]) for row in rows] == [(RATER, each) for each in ("left", "same", "left")]


def test_unsent_votes_are_owned_up_to_and_outlast_a_reload(page, study):
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/votes?*", lambda route: route.abort())
    look(page)
    page.locator(".picture").first.dblclick()
    look(page)
    page.get_by_role("button", name="Same").click()
    page.get_by_role("button", name="Undo").click()
    look(page)
    page.get_by_role("button", name="Right").click()
    expect(page.locator("#unsent")).to_contain_text("Not saved yet: 4 answers. The server does not answer.")
    page.reload()
    expect(page.locator("#unsent")).to_contain_text("4 answers")
    assert study.judged_by(RATER) == 0
    page.unroute("**/votes?*")
    saved(page, 2)
    expect(page.locator("#unsent")).to_be_hidden()
    assert study.judged_by(RATER) == 2
    page.errors[:] = [each for each in page.errors if "ERR_FAILED" not in each]


def test_images_that_cannot_be_shown_do_not_trap_the_rater(page, study):
    look(page)
    study.configure(images=["c0", "c1", "c2", "c3", "c4", "c5"])
    for number in range(4):
        Path(f"chips/c{number}.png").unlink()
    shutil.rmtree("collection/cache/thumbnails", ignore_errors=True)
    page.reload()
    first = look(page)
    page.keyboard.press("ArrowLeft")
    assert sorted(look(page)) == sorted(first)
    saved(page, 1)
    page.errors[:] = [each for each in page.errors if "410 (Gone)" not in each]
