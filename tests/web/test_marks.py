from helpers import save_noise, write
from servers import running


def put(client, **mark):
    return client.put("/api/marks", json=mark)


def uploaded(client, name="unknown.png"):
    content = save_noise("elsewhere/query.png", 9).read_bytes()
    return client.post("/api/uploads", params={"name": name}, content=content).json()["upload"]


def test_marks_are_set_changed_and_cleared(chips, serve):
    client = serve(chips)
    for image, relevant in (("b", True), ("c", True), ("c", False), ("d", True), ("d", None)):
        assert put(client, like="a", image=image, relevant=relevant).status_code == 204
    marks = {"chips/b.png": True, "chips/c.png": False}
    assert client.get("/api/marks?like=chips/a.png").json() == {"marks": marks}
    assert chips.marks("a") == marks
    assert client.get("/api/marks?like=b").json() == {"marks": {}}


def test_an_upload_with_marks_outlasts_the_server(chips):
    with running(chips.path) as client:
        upload = uploaded(client)
        assert put(client, upload=upload, image="a", relevant=True, where="?image a ol:Image").status_code == 204
    with running(chips.path) as client:
        assert client.get("/api/marks", params={"upload": upload}).json() == {"marks": {"chips/a.png": True}}
        assert client.get(f"/api/uploads/{upload}/thumbnail").status_code == 200
        for relevant in (None, False):  # Clearing the only mark does not take the query from under the user.
            assert put(client, upload=upload, image="a", relevant=relevant).status_code == 204
    assert chips.all_marks() == [("outside/unknown.png", "chips/a.png", False, None)]


def test_bad_marks_are_refused(chips, serve):
    client, outside = serve(chips), str(save_noise("elsewhere/query.png", 9).resolve())
    for mark, status, cause in [
        ({"image": "b", "relevant": True}, 422, "either like or upload"),
        ({"like": "a", "upload": "0", "image": "b", "relevant": True}, 422, "either like or upload"),
        ({"like": "a", "image": "b"}, 422, "relevant: Field required"),
        ({"like": "a", "image": "b", "relevant": "no"}, 422, "relevant: "),
        ({"upload": "..", "image": "b", "relevant": True}, 404, "Upload it again"),
        ({"like": outside, "image": "b", "relevant": True}, 400, "no image in the collection"),
        ({"like": "a", "image": "z", "relevant": True}, 400, "no image in the collection"),
        ({"like": "a", "image": "b", "relevant": True, "where": "ASK {}"}, 400, "A filter is a graph pattern"),
        ({"like": "a", "image": "b", "relevant": True, "where": "?image ol:site"}, 400, "the query ends too soon"),
        ({"like": "a", "image": "b", "relevant": True, "where": "?image ol:sitee :A"}, 400, "Did you mean ol:site?"),
        ({"like": "a", "image": "b", "relevant": True, "where": "?x ol:site :A"}, 400, "must use ?image"),
    ]:
        answer = put(client, **mark)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert chips.all_marks() == []


def test_the_table_of_marks_evaluates_as_the_marks_do(chips, serve):
    save_noise("=cmd/e.png", 5)
    chips.add("=cmd")
    client = serve(chips)
    upload = uploaded(client, "a.png")  # An image of the collection ends in the same name.
    for query, image, relevant in (({"upload": upload}, "e", True), ({"upload": upload}, "b", False)):
        put(client, **query, image=image, relevant=relevant)
    put(client, like="e", image="c", relevant=True)
    table = client.get("/api/marks.csv")
    assert "attachment" in table.headers["content-disposition"]
    assert table.content.decode("utf-8-sig").splitlines() == [
        "query,name,relevant,where",
        "'=cmd/e.png,chips/c.png,true,",
        "outside/a.png,'=cmd/e.png,true,",
        "outside/a.png,chips/b.png,false,",
    ]
    from_table = chips.evaluate(qrels=write("marks.csv", table.content.decode()), k=2)
    assert from_table.per_query() == chips.evaluate(marks=True, k=2).per_query()
    assert sorted(from_table.queries) == ["=cmd/e.png", "outside/a.png"]
