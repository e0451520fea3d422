"""The `serve` command."""

from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.output import warn


def serve(
    collection: options.CollectionPath,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other computers in, and then a token is needed.")
    ] = "127.0.0.1",
    token: Annotated[bool, typer.Option("--token", help="Ask for the token on this computer too.")] = False,
    new_token: Annotated[bool, typer.Option("--new-token", help="Void the token and all raters' links.")] = False,
    timeout: options.Timeout = 30,
) -> None:
    """Search, annotate and judge in a browser. Ctrl-C stops the server."""
    from ontolens.web.server import Server

    with Server(collection, host, port, needs_token=token, new_token=new_token, timeout=timeout) as server:
        print(server.address, flush=True)
        warn(f"Serving {collection}. Open the address in a browser; Ctrl-C stops the server.")
        if server.site.needs_token:
            warn("Whoever has this address can change the collection. Give raters the links on the Judge page.")
        server.run()
