"""Who may ask what."""

import http.client
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from fastapi import Response
from fastapi.routing import iter_route_contexts
from servers import running

from ontolens.web.server import reaches_others

HTML = {"Accept": "text/html"}
SECURITY = ["content-security-policy", "cross-origin-resource-policy", "x-content-type-options", "referrer-policy"]


class Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<body>Another site</body>")

    def log_message(self, *_):
        pass


@pytest.fixture
def other_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server.server_port
        server.shutdown()


def with_probe(client):
    """Adds a route that takes any request, and gives the list of those that reached it."""
    reached = []

    async def probe(scope, receive, send):
        reached.append(scope["method"])
        await Response(status_code=204)(scope, receive, send)

    client.server.uvicorn.config.app.mount("/api/probe", probe)
    return reached


def raw_status(client, method, target):
    """httpx would tidy the path."""
    connection = http.client.HTTPConnection("127.0.0.1", client.server.port)
    try:
        connection.request(method, target)
        return connection.getresponse().status
    finally:
        connection.close()


ATTEMPTS = """async (ours) => {
  const probe = `${ours}/api/probe/`;
  const loads = (tag, attributes) => new Promise((resolve) => {
    const handlers = { onload: () => resolve(true), onerror: () => resolve(false) };
    document.body.append(Object.assign(document.createElement(tag), handlers, attributes));
  });
  const reads = (address, options) =>
    fetch(address, { credentials: "include", ...options }).then((each) => each.text()).catch(() => "");
  const json = { headers: { "Content-Type": "application/json" }, body: "{}" };
  const got = await Promise.all([
    reads(`${ours}/sparql?query=ASK{}`), reads(probe), reads(probe, { mode: "no-cors" }),
    reads(probe, { mode: "no-cors", method: "POST", body: "{}" }), reads(probe, { method: "PUT", ...json }),
    reads(probe, { mode: "no-cors", method: "POST", referrerPolicy: "no-referrer" }),
    loads("img", { src: `${ours}/static/icon.svg` }), loads("img", { src: probe }),
    loads("script", { src: `${ours}/static/sparql.js` }), loads("script", { src: probe }),
    loads("link", { rel: "stylesheet", href: `${ours}/static/base.css` }),
  ]);
  await Promise.all([loads("iframe", { src: `${ours}/sparql` }), loads("iframe", { src: probe })]);
  return got.filter(Boolean);
}"""
SUBMIT = """([action, method]) =>
  document.body.appendChild(Object.assign(document.createElement("form"), { action, method })).submit()"""


@pytest.mark.parametrize(("needs_token", "other_host"), [(False, "localhost"), (True, "127.0.0.1")])
def test_another_site_can_neither_read_nor_change_anything(points, serve, page, other_port, needs_token, other_host):
    """Another port of the same host is the harder case with a token, since the browser sends it the cookie."""
    client = serve(points, needs_token=needs_token)
    ours, other, reached = client.server.site.address, f"http://{other_host}:{other_port}", with_probe(client)
    page.goto(client.server.address.replace("/?", "/api?") if needs_token else f"{ours}/api")
    assert page.evaluate("fetch('/api/probe/', {method: 'POST'}).then((each) => each.status)") == 204

    page.goto(other)
    assert page.evaluate(ATTEMPTS, ours) == []
    assert [frame.query_selector(".bar") for frame in page.frames[1:]] == [None, None]
    for method in ("get", "post"):
        page.goto(other)
        page.evaluate(SUBMIT, [f"{ours}/api/probe/", method])
        page.get_by_text("Requests from other sites are refused").wait_for()
    assert reached == ["POST"]

    page.goto(other)
    page.evaluate("(address) => { location = address }", f"{ours}/sparql#query={quote('ASK {}')}")
    page.get_by_text("comes from a link on another site").wait_for()
    assert (page.input_value("#query"), page.inner_text("#status")) == ("ASK {}", "")
    page.errors.clear()


def test_foreign_hosts_and_origins_are_refused(points, serve):
    client = serve(points)
    port = client.server.port
    for host, status in [
        (f"localhost:{port}", 200),
        (f"[::1]:{port}", 200),
        (f"other.example:{port}", 403),
        ("127.0.0.1.other.example", 403),
        ("localhost@other.example", 403),
        ("", 403),
    ]:
        assert client.get("/openapi.json", headers={"Host": host}).status_code == status, host
    for origin, status in [(f"http://127.0.0.1:{port}", 200), ("http://127.0.0.1:1", 403), ("null", 403)]:
        assert client.get("/openapi.json", headers={"Origin": origin}).status_code == status, origin


@pytest.mark.parametrize(
    ("bound", "is_open"),
    [("127.0.0.1", False), ("127.8.0.1", False), ("::1", False), ("0.0.0.0", True), ("::", True), ("192.0.2.1", True)],
)
def test_beyond_loopback(bound, is_open):
    assert reaches_others(bound) == is_open


def test_a_server_that_reaches_others_needs_a_token_unasked(points, serve, monkeypatch):
    monkeypatch.setattr("ontolens.web.server.reaches_others", lambda _: True)
    client = serve(points, needs_token=False)
    assert client.get("/openapi.json").status_code == 401
    assert client.server.address.endswith(f"/?token={client.server.site.keys.owner_token}")


def test_the_token_by_header_address_and_cookie(points, serve):
    client = serve(points, needs_token=True)
    token, cookie = client.server.site.keys.owner_token, f"ontolens-{client.server.port}"
    for given, status in [(token, 200), (token[:-1], 401), ("", 401), ("%C3%A9", 401)]:
        assert client.get(f"/openapi.json?token={given}").status_code == status
        assert client.get("/openapi.json", headers={"Authorization": f"bearer {given}".strip()}).status_code == status
        assert client.get("/openapi.json", headers={"Cookie": f"{cookie}={given}"}).status_code == status
    assert not client.cookies
    assert "needs a token" in client.get("/api", headers=HTML).text

    for path, location in [("/", "/"), ("/image", "/image"), ("//other.example/", "/other.example/")]:
        response = client.get(f"{client.base_url}{path}?a=1&token={token}&a=%23", headers=HTML)
        assert (response.status_code, response.headers["location"]) == (303, f"{location}?a=1&a=%23")
    assert "HttpOnly" in response.headers["set-cookie"]
    assert client.get("/api").status_code == 200


def test_a_raters_token_opens_only_its_study(points, serve):
    client = serve(points, needs_token=True)
    app, token = client.server.uvicorn.config.app, client.server.site.keys.rater_token("mine")
    routes = [(each.path, method) for each in iter_route_contexts(app.routes) for method in each.methods or ()]
    assert {"/", "/sparql", "/api", "/openapi.json", "/judge/{study}"} <= {path for path, _ in routes}
    for template, method in routes:
        mine, others = (re.sub(r"\{.*?\}", study, template) for study in ("mine", "mine2"))
        assert raw_status(client, method, mine) == 401, template
        assert raw_status(client, method, f"{others}?token={token}") == 401, template
        assert (raw_status(client, method, f"{mine}?token={token}") == 401) != template.startswith("/judge/"), template
        for start in ("/judge/mine/../..", "/judge/mine/%2e%2e/%2e%2e", "/judge/mine%2f..%2f..", "/static/.."):
            assert raw_status(client, method, f"{start}{others}?token={token}") in (404, 405), start + template
    assert raw_status(client, "GET", f"/judge/mine/../mine2?token={token}") == 404
    assert raw_status(client, "GET", "/static/../keys.py") == raw_status(client, "GET", "/static/%2e%2e/keys.py") == 404
    assert client.get("/api", headers={"Authorization": f"Bearer {token}"}).status_code == 401


def test_tokens_outlive_the_server_until_they_are_renewed(points):
    def tokens(**options):
        with running(points.path, **options) as client:
            return {client.server.site.keys.owner_token, client.server.site.keys.rater_token("mine")}

    first = tokens()
    assert tokens() == first
    renewed = tokens(new_token=True)
    assert len(first | renewed) == 4
    assert tokens() == renewed


def test_every_answer_has_the_security_headers_and_a_failure_shows_nothing(points, serve, capfd):
    client = serve(points)

    @client.server.uvicorn.config.app.get("/api/failing")
    def failing():
        raise RuntimeError("a secret")

    answers = [client.get(path, headers=HTML) for path in ("/api", "/nothing", "/static/base.js", "/api/failing")]
    answers += [client.get("/api/failing"), client.get("/api", headers={"Origin": "null"})]
    assert [each.status_code for each in answers] == [200, 404, 200, 500, 500, 403]
    for answer in answers:
        assert set(SECURITY) <= set(answer.headers) and "access-control-allow-origin" not in answer.headers
        assert "a secret" not in answer.text and "Traceback" not in answer.text
    assert "There is no such page" in answers[1].text
    assert answers[4].json()["detail"].startswith("The server failed")
    assert "RuntimeError: a secret" in capfd.readouterr().err
