def test_the_api_is_described(points, serve):
    assert serve(points).get("/openapi.json").json()["info"]["title"] == "ontolens"


def test_a_missing_page_says_so(points, serve, page):
    page.goto(f"{serve(points).base_url}/nothing")
    assert page.inner_text("h1") == "There is no such page"
    page.errors.clear()
