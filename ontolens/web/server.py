"""Running the app in uvicorn."""

import asyncio
import errno
import ipaddress
import socket
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

import uvicorn

from ontolens.errors import OntolensError
from ontolens.web import limits
from ontolens.web.app import create_app
from ontolens.web.lanes import keep_interrupting
from ontolens.web.site import Site

USUAL_PORT = 8000


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: Site) -> None:
        super().__init__(config)
        self._site = site

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Requests get time to finish, but queries do not."""
        interrupting = asyncio.create_task(keep_interrupting(self._site.interrupt))
        try:
            await super().shutdown(sockets)
        finally:
            interrupting.cancel()


class Server:
    """It listens as soon as it is made, and answers once it runs. With no port: the usual one, or a free one."""

    def __init__(
        self, path: Path, host: str, port: int | None, *, needs_token: bool, new_token: bool = False, timeout: float
    ) -> None:
        if not 0 < timeout <= limits.LONGEST_TIMEOUT:
            raise OntolensError(f"--timeout takes a positive number of seconds, up to {limits.LONGEST_TIMEOUT:,}.")
        with ExitStack() as resources:
            self._socket = resources.enter_context(_listening(host, port))
            bound, self.port = self._socket.getsockname()[:2]
            needs_token = needs_token or reaches_others(bound)
            site = Site(path, f"http://{public_host(bound)}:{self.port}", needs_token, new_token, timeout)
            self.site = resources.enter_context(closing(site))
            self._resources = resources.pop_all()
        self.address = f"{site.address}/{f'?token={site.keys.owner_token}' if needs_token else ''}"
        config = uvicorn.Config(
            create_app(site),
            log_level="warning",  # An access log would hold tokens.
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=2,
            h11_max_incomplete_event_size=2 * limits.MOST_ADDRESS_BYTES,
        )
        self.uvicorn = _Uvicorn(config, site)

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            self.uvicorn.run([self._socket])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()


def reaches_others(bound: str) -> bool:
    return not ipaddress.ip_address(bound).is_loopback


def public_host(bound: str) -> str:
    """The host for an address that others can open."""
    address = ipaddress.ip_address(bound)
    return socket.gethostname() if address.is_unspecified else f"[{bound}]" if address.version == 6 else bound


def _listening(host: str, port: int | None) -> socket.socket:
    wanted = USUAL_PORT if port is None else port
    try:
        listener = socket.create_server((host, wanted), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (TypeError, UnicodeError) as error:
        raise OntolensError(f"--host takes an address or a host name, and {host!a} is neither.") from error
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listening(host, 0)
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise OntolensError(
            f"Cannot listen on {host}, port {wanted}: {cause}. Try another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
