import base64
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.fixture
def visit(page, serve):
    return lambda collection, address="/": page.goto(f"{serve(collection).base_url}{address}")


def expect_tiles(page, names, within="#results"):
    for place, name in enumerate(names):
        expect(page.locator(f"{within} .tile").nth(place)).to_have_attribute("data-name", name)
    expect(page.locator(f"{within} .tile")).to_have_count(len(names))


def nearest(collection, image, **options):
    return [hit.name for hit in collection.search(image, **options)]


def test_search_by_upload_and_by_drop(ripples, page, visit):
    Path("mine.png").write_bytes(Path("chips/c20.png").read_bytes())
    visit(ripples)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Search with a file").click()
    chooser.value.set_files("mine.png")
    expect_tiles(page, nearest(ripples, "mine.png"))
    expect(page.locator(".query h2")).to_have_text("mine.png")
    page.get_by_label("Suggest a value").select_option("ol:bottomType")
    page.reload()
    expect_tiles(page, nearest(ripples, "mine.png"))
    expect(page.locator(".suggestion b")).to_have_text("Ripples")  # The choice is in the address too.

    Path("other.png").write_bytes(Path("chips/c2.png").read_bytes())
    files = page.evaluate_handle(
        """data => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(data), (each) => each.charCodeAt())], "other.png"));
            return transfer;
        }""",
        base64.b64encode(Path("other.png").read_bytes()).decode(),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect_tiles(page, nearest(ripples, "other.png"))
    page.wait_for_function("() => document.querySelector('.query img').naturalWidth > 0")


def test_facets_narrow_a_search_and_every_view_has_an_address(ripples, page, visit):
    visit(ripples)
    page.locator('.tile[data-name="chips/c12.png"] .picture').click()
    expect_tiles(page, nearest(ripples, "c12"))
    page.locator('[data-facet="site"]').get_by_role("checkbox", name="B").check()
    expect_tiles(page, nearest(ripples, "c12", has="site=B"))
    expect(page.locator('[data-facet="bottom type"] label', has_text="Benign")).to_contain_text("5")
    page.get_by_label("strength, least", exact=True).fill("0.6")
    page.keyboard.press("Enter")
    expect(page.locator("#sparql-line")).to_have_text(
        "?image ol:site :B . ?image :strength ?strength . FILTER(?strength >= 0.6)"
    )
    page.reload()
    expect_tiles(page, nearest(ripples, "c12", has=["site=B", "strength>=0.6"]))
    page.go_back()
    expect_tiles(page, nearest(ripples, "c12", has="site=B"))
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert (
        Path(download.value.path()).read_text("utf-8-sig").splitlines()[1].split(",")[1]
        == nearest(ripples, "c12", has="site=B")[0]
    )


def test_a_slider_moves_by_key_and_keeps_the_focus(points, page, visit):
    visit(points)
    slider = page.get_by_label("depth, most, slider")
    slider.press("ArrowLeft")
    expect(page.locator("#chosen")).to_contain_text("depth ≤ 59.9")
    expect_tiles(page, ["p0", "p1", "p2", "p3"])
    expect(slider).to_be_focused()


def test_the_sparql_can_be_edited_and_a_mistake_mended(points, page, visit):
    visit(points, "/?pick=ol:view=ol:Dorsal")
    page.locator("#sparql summary").click()
    editor = page.get_by_label("The filter as SPARQL")
    expect(editor).to_have_value("?image ol:view ol:Dorsal .")
    editor.fill("?image ol:view ol:Dorsel")
    editor.press("Control+Enter")
    expect(page.locator("#messages")).to_contain_text("Did you mean ol:Dorsal?")
    expect(editor).to_have_value("?image ol:view ol:Dorsel")
    assert all("400" in each for each in page.errors)
    page.errors.clear()
    editor.fill("?image :depth ?d FILTER(?d * 2 > 50)")
    page.get_by_role("button", name="Apply").click()
    expect_tiles(page, ["p2", "p3", "p5"])
    page.get_by_role("checkbox", name="Dorsal").check()
    expect_tiles(page, ["p2", "p5"])


def test_models_stand_side_by_side_and_marks_are_stored(ripples, page, visit):
    ripples.learn("bottomType")
    visit(ripples, "/?like=c12")
    page.locator(".own").get_by_role("button", name="site").click()
    page.get_by_role("button", name="Compare models").click()
    models = [
        nearest(ripples, "c12", plain=True),
        nearest(ripples, "c12", plain=True, has="site=A"),
        nearest(ripples, "c12", has="site=A"),
    ]
    expect_tiles(page, [name for model in models for name in model])
    shared = next(name for name in models[0] if name in models[1])
    other = next(name for name in models[0] if name not in models[1])
    page.get_by_label(f"Relevant: {shared}", exact=True).first.click()
    page.get_by_label(f"Irrelevant: {other}", exact=True).click()
    expect(page.locator(".tally").first).to_contain_text("✓ 1 ✗ 1")
    page.reload()
    expect(page.locator(".tally").nth(1)).to_contain_text("✓ 1 ✗ 0")
    assert ripples.marks("c12") == {shared: True, other: False}
    assert set(ripples.evaluate(marks=True).to_dict()["models"]) == {"model1", "model2"}


def test_the_grid_grows_and_several_images_are_annotated_at_once(collection, page, visit):
    collection.add_vectors([f"p{n}" for n in range(400)], np.arange(400.0)[:, None], {"site": ["A", "B"] * 200})
    visit(collection, "/?pick=site=A")
    expect(page.locator(".tile")).to_have_count(120)
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator(".tile")).to_have_count(200)

    def annotate(prop, value, images):
        page.get_by_role("button", name="Annotate").click()
        page.get_by_label("Property").fill(prop)
        page.get_by_label("Value", exact=True).fill(value)
        page.keyboard.press("Enter")
        expect(page.locator("#toasts")).to_contain_text(f"Annotated {images} images")

    page.get_by_label("Select p2", exact=True).check()
    page.locator('.tile[data-name="p6"] .picture').click(modifiers=["Shift"])
    annotate("bottom type", "fine ripples", 3)
    expect(page.locator('[data-facet="bottom type"]')).to_contain_text("Fine ripples")
    assert collection.names(has="bottomType=Ripples") == ["p2", "p4", "p6"]
    page.get_by_label("Select p0", exact=True).check()
    page.get_by_role("button", name="Select all 200").click()
    annotate("depth", "12.5", 200)
    assert collection.names(has="depth>12") == collection.names(has="site=A")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toasts")).to_have_text("Undid the edit of 200 images.")
    assert collection.annotations("p2") == {"site": "A", "bottomType": "Fine ripples"}


def test_the_image_page_edits_zooms_and_accepts(ripples, page, visit):
    ripples.edit("c28", {"bottomType": None})
    ripples.measure()
    visit(ripples, "/image?name=c28")
    expect_tiles(page, nearest(ripples, "c28"), "#neighbours")
    expect(page.locator("#measurements")).to_contain_text("lacunarity")
    fitted = int(page.locator("#viewer output", has_text="%").inner_text()[:-1])
    page.get_by_label("Zoom in").click()
    assert int(page.locator("#viewer output").inner_text()[:-1]) == pytest.approx(1.5 * fitted, abs=2)

    page.get_by_role("button", name="Accept").click()
    row = page.locator('[data-property="bottom type"]')
    expect(row).to_contain_text("an accepted suggestion")
    page.get_by_label("Edit bottom type").click()
    expect(page.get_by_label("Value", exact=True)).to_have_value("Ripples")
    for value in ("coral", "Fine ripples"):
        page.get_by_label("Value", exact=True).fill(value)
        page.get_by_role("button", name="Add another").click()
    page.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("inferred from Fine ripples")
    assert ripples.annotations("c28")["bottomType"] == ["Coral", "Fine ripples"]


def test_typing_replaces_an_only_value_unless_another_is_asked_for(points, page, visit):
    visit(points, "/image?name=p0")
    page.get_by_label("Edit depth").click()
    expect(page.get_by_label("Value", exact=True)).to_be_focused()
    page.keyboard.type("14.5m\n")
    expect(page.get_by_role("alert")).to_contain_text("holds numbers")
    assert "status of 400" in page.errors.pop()
    page.keyboard.press("Backspace")  # What was refused is still in the box.
    page.keyboard.press("Enter")
    expect(page.locator('[data-property="depth"] .chip')).to_have_text(["14.5"])
    page.get_by_label("Edit view").click()
    page.get_by_role("button", name="Add another").click()
    page.keyboard.type("ventral")
    page.keyboard.press("Enter")
    expect(page.locator('[data-property="view"] .chip.on')).to_have_text(["Dorsal", "Ventral"])


def test_the_image_page_outlasts_a_failed_search(points, page, visit):
    page.route("**/api/search?*", lambda route: route.fulfill(status=503, json={"detail": "Busy."}))
    visit(points, "/image?name=p0")
    expect(page.locator("#toasts")).to_have_text("Busy.")
    expect(page.locator("#annotations")).to_contain_text("Dorsal")
    assert "status of 503" in page.errors.pop()


def test_a_pasted_cell_is_text_in_a_field_and_a_picture_elsewhere(ripples, page, visit):
    paste = """(target, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "c3");
        clipboardData.items.add(new File([Uint8Array.from(bytes)], `${target.localName}.png`));
        target.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    uploads = []
    page.on("request", lambda request: request.method == "POST" and uploads.append(request.url.rpartition("=")[2]))
    visit(ripples)
    for target in ("#by-name input", "body"):
        page.locator(target).evaluate(paste, list(Path("chips/c2.png").read_bytes()))
    expect(page.locator(".query h2")).to_have_text("body.png")
    assert uploads == ["body.png"]


@pytest.mark.parametrize(
    "where", ["", "PREFIX x: <urn:x> ?image :depth ?d # 100%", "SELECT ?image { ?image :depth ?d }"]
)
def test_the_filter_opens_on_the_sparql_page(points, page, visit, where):
    visit(points, f"/?{urlencode({'pick': 'view=dorsal', 'where': where})}")
    expect(page.locator("#sparql-line")).to_contain_text("ol:Dorsal")
    shown = page.locator(".tile .name").all_inner_texts()
    page.locator("#sparql summary").click()
    page.get_by_role("link", name="Open on the SPARQL page").click()
    expect(page.locator("#results tbody tr")).to_have_count(len(shown))
    assert sorted(page.locator("#results tbody a").all_inner_texts()) == shown != []


def test_cards_show_the_telling_values_with_their_labels(collection, page, visit):
    long = "A locality with a name that is longer than a card"
    annotations = {"genus": ["G"] * 4, "serial": [1, 2, 3, 4], "locality": [long, long, "x", "x"], "host": list("hhii")}
    collection.add_vectors(list("abcd"), np.eye(4), annotations | {"barcode": list("pqrs")})
    visit(collection)
    labels = page.locator('.tile[data-name="a"] .fact span')
    expect(labels).to_have_text(["locality", "host"])
    expect(labels.first).to_be_in_viewport(ratio=1)
    page.locator('.tile[data-name="a"] .picture').click()
    expect(page.locator(".own .muted")).to_have_count(3)
    expect(page.locator(".own")).not_to_contain_text("barcode")  # No other image could share it.


def test_the_facets_own_up_to_simulated_raters(ripples, page, visit):
    study = ripples.study()
    for _ in range(40):
        study.judge(study.next_pair("program"), "left", "program", simulated=True)
    ripples.rate(shuffles=10)
    visit(ripples)
    expect(page.locator("#facets .note")).to_have_text("From simulated data: Elo score, Bradley-Terry score.")


def test_users_text_stays_text(collection, page, visit):
    text = '<img src=x onerror=alert(1)>" } # &amp;'
    collection.add_vectors([text, "plain"], [[0.0], [1.0]], {text.replace("=", ""): [text, "x"], "site": [text, "y"]})
    visit(collection)
    page.locator('[data-facet="site"]').get_by_role("checkbox").first.check()
    expect_tiles(page, [text])
    page.locator(".tile .name").click()
    expect(page.locator("h1")).to_have_text(text)
    expect(page.locator("#annotations .chip").last).to_have_text(text)
    assert page.locator("img[src=x]").count() == 0
