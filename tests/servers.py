"""Real servers on 127.0.0.1, for the tests of the web app."""

import threading
from contextlib import contextmanager

import httpx

from ontolens.web.server import Server


@contextmanager
def running(path, needs_token=False, timeout=30, **options):
    with Server(path, "127.0.0.1", 0, needs_token=needs_token, timeout=timeout, **options) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            with httpx.Client(base_url=server.site.address, timeout=60, trust_env=False) as client:
                client.server = server
                yield client
        finally:
            server.uvicorn.should_exit = True
            thread.join()
