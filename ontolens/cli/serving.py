"""The `serve` command."""

import os
import signal
from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.output import warn


def serve(
    collection: options.CollectionPath,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default 8000, or a free one if that is busy.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other computers in, and then a token is needed.")
    ] = "127.0.0.1",
    token: Annotated[bool, typer.Option("--token", help="Ask for the token on this computer too.")] = False,
    new_token: Annotated[bool, typer.Option("--new-token", help="Void the token and all raters' links.")] = False,
    timeout: options.Timeout = 30,
) -> None:
    """Search, annotate and judge in a browser. Ctrl-C stops the server."""
    from ontolens.web.server import USUAL_PORT, Server

    with Server(collection, host, port, needs_token=token, new_token=new_token, timeout=timeout) as server:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up, as after Ctrl-C.
        print(server.address, flush=True)
        warn(f"Serving {collection}. Open the address in a browser; Ctrl-C stops the server.")
        if port is None and server.port != USUAL_PORT:
            warn(f"Port {USUAL_PORT} is busy, so this is port {server.port}. For links that last, give --port.")
        if server.site.keys.trouble:
            warn(server.site.keys.trouble)
        if server.site.needs_token:
            warn("Whoever has this address can change the collection. Give raters the links on the Judge page.")
        server.run()
    if server.site.is_busy:
        os._exit(0)  # That work cannot be interrupted, and ending in the middle of it leaves the collection whole.
