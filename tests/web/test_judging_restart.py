"""No acknowledged judgment is lost or doubled when the server is killed."""

import csv
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest


@contextmanager
def server_until_killed(port):
    command = [sys.executable, "-m", "ontolens", "serve", "collection", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


class Raters:
    """Simulated. As the page does, each sends a request until it is acknowledged."""

    def __init__(self, client):
        self.client, self.acknowledged, self.failures, self.stop = client, {}, [], threading.Event()

    def send(self, path, body):
        for _ in range(600):
            try:
                return self.client.post(f"/judge/complexity/{path}", json=body).raise_for_status()
            except httpx.TransportError:
                self.failures.append(path)
                time.sleep(0.1)
        raise TimeoutError("The server did not come back.")

    def judge(self, number):
        rater, chance, first = f"rater {number}", random.Random(number), None
        while not self.stop.is_set():
            ticket = self.send("pairs", {"rater": rater}).json()["ticket"]
            winner = chance.choice(["left", "right"])
            verdict = {"ticket": ticket, "rater": rater, "winner": winner, "simulated": True}
            first = first or verdict
            self.send("votes", verdict)
            if chance.random() < 0.2:
                self.send("undo", {"ticket": ticket})
                self.send("votes", verdict | {"winner": (winner := "same"), "attempt": 1})
            if chance.random() < 0.3:
                self.send("votes", verdict)
            self.acknowledged[ticket.partition(".")[0]] = (rater, winner)
        if first:
            self.send("votes", first)

    def wait_for(self, count):
        goal, deadline = len(self.acknowledged) + count, time.monotonic() + 60
        while len(self.acknowledged) < goal:
            assert time.monotonic() < deadline
            time.sleep(0.005)


@pytest.mark.slow
def test_twenty_raters_judge_while_the_server_is_killed_and_restarted(ripples):
    ripples.study().configure()
    with httpx.Client(timeout=60, trust_env=False) as client, ThreadPoolExecutor(20) as threads:
        raters = Raters(client)
        try:
            with server_until_killed(0) as address:
                client.base_url = address
                runs = [threads.submit(raters.judge, number) for number in range(1, 21)]
                raters.wait_for(80)
            with server_until_killed(urlsplit(address).port):
                raters.wait_for(80)
            with server_until_killed(urlsplit(address).port):
                raters.wait_for(40)
                raters.stop.set()
                for run in runs:
                    run.result()
        finally:
            raters.stop.set()
    ripples.export_judgments("judgments.csv")
    rows = csv.DictReader(Path("judgments.csv").read_text("utf-8-sig").splitlines())
    found = sorted((row["ol:judgment"], (row["rater"], row["winner"])) for row in rows)
    assert found == sorted(raters.acknowledged.items())
    assert len({rater for _, (rater, _) in found}) == 20
    assert "votes" in raters.failures
