"""A query past a limit is refused, and one that runs away stalls no one else."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
from fastapi import HTTPException
from helpers import write

from ontolens import OntolensError
from ontolens.web import served
from ontolens.web.lanes import Lane

RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?image }"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and RLIMIT_DATA")


def post(client, query):
    return client.post("/sparql", content=query, headers={"Content-Type": "application/sparql-query"})


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def workers_of(parent):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_child = f"\nPPid:\t{parent}\n" in (process / "status").read_text()
            if is_child and b"ontology.sparql.worker" in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:  # It has just ended.
            continue
    return found


@contextmanager
def waiting_for_runaway(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"GET /sparql?{urlencode({'query': RUNAWAY})} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        yield connection


def limit(monkeypatch, **limits):
    monkeypatch.setattr(served, "QUERY_LIMITS", served.QUERY_LIMITS._replace(**limits))


@on_linux
def test_a_runaway_gives_way_to_others_and_ends_when_its_client_leaves(points, serve, monkeypatch):
    limit(monkeypatch, seconds_at_full_priority=0.5)
    client, others = serve(points, timeout=600), set(workers_of(os.getpid()))
    with waiting_for_runaway(client.server.port):
        (worker,) = eventually(lambda: set(workers_of(os.getpid())) - others)
        lowered = min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10)
        eventually(lambda: os.getpriority(os.PRIO_PROCESS, worker) == lowered)
        assert post(client, "ASK {}").json()["boolean"]
        assert worker in workers_of(os.getpid())
    eventually(lambda: not client.server.site.is_busy)
    assert worker not in workers_of(os.getpid())
    assert post(client, "ASK {}").json()["boolean"]


def test_an_interrupt_reaches_only_the_query_that_is_running(points):
    with ThreadPoolExecutor() as threads:
        running = threads.submit(points.sparql, RUNAWAY)
        eventually(lambda: points.interrupt() or running.done())
    with pytest.raises(OntolensError, match=r"^The query was interrupted\.$"):
        running.result()
    for _ in range(20):
        points.interrupt()
        assert points.sparql("ASK {}")


def test_one_time_limit_covers_all_runs_of_a_call(points, monkeypatch):
    """By a clock on which 40 s pass at each reading, the third run of a call is too late."""
    where = "?image :depth ?d FILTER(?d + 0 > 1) ?image :host ?h FILTER(STRLEN(?h) > 1)"
    readings = iter(range(0, 10**6, 40))
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: next(readings))})
    for module in ("ontolens.searching.asking", "ontology.sparql.engine"):
        monkeypatch.setattr(f"{module}.time", clock)
    assert len(points.search("p0", where=where, timeout=100)) == 3
    with pytest.raises(OntolensError, match="stopped after 100 s"):
        points.search("p0", where=where, timeout=100, explain=True)


def test_the_time_limit(points, serve):
    response = post(serve(points, timeout=0.2), RUNAWAY)
    assert response.status_code == 400 and "stopped after 0.2 s" in response.json()["detail"]


@on_linux
def test_the_limits_of_memory_and_of_size(points, serve, monkeypatch):
    limit(monkeypatch, memory_bytes=2**29, result_bytes=2**20, seconds_at_full_priority=60)
    client = serve(points, timeout=60)
    doubling = " ".join(f"BIND(CONCAT(?t{n}, ?t{n}) AS ?t{n + 1})" for n in range(30))
    greedy = f"SELECT (STRLEN(?t30) AS ?n) {{ ?image :host ?t0 {doubling} }}"
    assert "ran out of 0.5 GiB of memory" in post(client, greedy).json()["detail"]
    assert "larger than 1 MiB" in post(client, "SELECT * { ?a ?b ?c . ?d ?e ?f }").json()["detail"]
    assert post(client, 'ASK { FILTER(ol:distance("p0", "p2") = 2) }').json()["boolean"]


def test_text_that_is_slow_or_deep_to_read_is_refused(points, serve):
    client = serve(points)
    for text, words in [
        ("a-" * 400_000, "50,000 words and symbols"),
        ("PREFIX a: <a:> " * 60_000, "50,000 words and symbols"),
        ("\\'" * 400_000, "syntax error"),
        ("\\'''" * 200_000, "syntax error"),
        ("1" * 900_000, "syntax error"),
        ("}" * 5000 + "{" * 5000, "64 deep"),
        (":" + "a" * 5000, "4,000 characters"),
        (f"PREFIX a: <a:{'a' * 600}> ASK {{}}", "500 characters"),
        ("ASK { FILTER(" + "!" * 45_000 + "true) }", "too deeply nested"),
        ("ASK { VALUES ?a { " + " ".join(f":a{n}" for n in range(200)) + " } }", "100 unknown"),
        ("ASK { " + 'FILTER(ol:distance("p0", "p1"))' * 300 + " }", "256 times"),
        (f'ASK {{ FILTER(ol:distance("p0", "{"p" * 900_000}")) }}', "no image"),
        (" " * 1_040_000, "1,000,000"),
    ]:
        response = post(client, text)
        assert response.status_code == 400 and words in response.text and len(response.text) < 5000, text[:40]
    with pytest.raises(OntolensError, match="not valid Unicode"):
        points.names(where="?image :host '\ud800'")


def test_a_full_lane_refuses(points):
    async def crowd(lane, release):
        first = asyncio.create_task(lane.run(lambda _: release.wait(30)))
        second = asyncio.create_task(lane.run(len))
        await asyncio.sleep(0)
        for refused in (lane.run(len), second):  # One finds no room in line, and the other loses patience.
            with pytest.raises(HTTPException, match="503: The server is busy with other tests"):
                await refused
        release.set()
        return await first, await lane.run(len)

    with closing(Lane(points.path, "tests", 1, 1, patience=0.05)) as lane, ThreadPoolExecutor() as threads:
        assert threads.submit(asyncio.run, crowd(lane, threading.Event())).result() == (True, 6)


@on_linux
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_server_ends_in_the_middle_of_a_runaway_and_leaves_no_worker(points, ending):
    command = [sys.executable, "-m", "ontolens", "serve", "collection", "--port", "0", "--timeout", "600"]
    with ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(server.kill)
        port = int(server.stdout.readline().strip("/\n").rpartition(":")[2])
        connection = stack.enter_context(waiting_for_runaway(port))
        (worker,) = eventually(lambda: workers_of(server.pid))
        server.send_signal(ending)
        assert b"The query was interrupted" in stack.enter_context(connection.makefile("rb")).read()
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0
    assert not Path(f"/proc/{worker}").exists()


def test_a_store_that_is_loaded_in_bulk_keeps_its_blank_nodes(points):
    filler = "".join(f":thing{n} :number {n} .\n" for n in range(2500))
    points.annotate(write("things.ttl", f"{filler} :thing0 :part [ :number -1 ; :remark '_:b' ] ."))
    assert list(points.sparql("SELECT (COUNT(*) AS ?n) { ?thing :number ?any }")) == [{"n": 2501}]
    assert points.sparql("ASK { :thing0 :part [ :number -1 ; :remark '_:b' ] }")
    points.annotate(write("things.ttl", filler))
    assert not points.sparql("ASK { ?part :number -1 }")
