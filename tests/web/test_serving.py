"""Starting the server, and the sizes that it refuses."""

import signal
import socket
import stat
from pathlib import Path

import pytest
from helpers import write

from ontolens.web import limits, server


@pytest.fixture
def start(cli, monkeypatch):
    """`ontolens serve`, up to the point where it would begin to answer."""
    monkeypatch.setattr(server.Server, "run", lambda _: None)
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments, **options: cli("serve", *arguments, **options)
    signal.signal(signal.SIGTERM, handler)


def test_a_busy_port_is_passed_over_unless_it_was_asked_for(points, start, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(server, "USUAL_PORT", port)
        printed = start("collection")
        assert printed.out.startswith("http://127.0.0.1:") and f":{port}/" not in printed.out
        assert f"Port {port} is busy" in printed.err
        assert "Try another --port" in start("collection", "--port", port, status=1).err
    assert start("collection").out == f"http://127.0.0.1:{port}/\n"


def test_bad_arguments(points, start):
    assert "nowhere" in start("nowhere", "--port", 0, status=1).err
    assert not Path("nowhere").exists()
    assert "--timeout takes" in start("collection", "--port", 0, "--timeout", 0, status=1).err


def test_the_token_is_kept_privately_and_outside_the_collection(points, start):
    def token(*options):
        return start("collection", "--port", 0, "--token", *options).out.partition("?token=")[2]

    assert token() == token() != token("--new-token")
    (file,) = Path("state/ontolens/keys").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_it_starts_without_a_state_folder(points, start):
    write("state", "A file is in the way.")
    printed = start("collection", "--port", 0, "--token")
    assert "?token=" in printed.out and "will not outlive this server" in printed.err


def test_sizes(points, serve, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UPLOAD_BYTES", 2 * 2**20)
    client = serve(points)
    for path, media_type, most, words in [
        ("/sparql", "application/sparql-query", limits.MOST_BODY_BYTES, "A request may hold up to 1 MiB."),
        ("/api/sparql/table", "application/json", limits.MOST_BODY_BYTES, "A request may hold up to 1 MiB."),
        ("/api/uploads", "application/octet-stream", limits.MOST_UPLOAD_BYTES, "An upload may hold up to 2 MiB."),
    ]:
        headers = {"Content-Type": media_type}
        assert client.post(path, content=b" " * most, headers=headers).status_code in (400, 415, 422)
        for body in (b" " * (most + 1), iter([b" " * most, b" "])):  # With a length, and chunked.
            response = client.post(path, content=body, headers=headers)
            assert (response.status_code, response.json()) == (413, {"detail": words})
    assert client.get("/sparql", params={"query": "a" * limits.MOST_ADDRESS_BYTES}).status_code == 414
    nested = client.post("/api/sparql/table", content="[" * 500_000, headers={"Content-Type": "application/json"})
    assert nested.status_code == 400


@pytest.mark.parametrize(("length", "status"), [(10**12, b"413"), (10, b"408")])
def test_a_body_that_never_comes_is_not_waited_for(points, serve, monkeypatch, length, status):
    monkeypatch.setattr(limits, "MOST_SILENT_SECONDS", 0.1)
    head = "POST /sparql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/sparql-query\r\n"
    with socket.create_connection(("127.0.0.1", serve(points).server.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {length}\r\n\r\nASK".encode())
        assert connection.recv(100).split()[1] == status
