"""Working on a Dask cluster. Dask is imported only once a cluster is named."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ontolens.errors import OntolensError
from ontolens.files import StrPath

if TYPE_CHECKING:
    from distributed import Client

    from ontolens.cluster.connection import Cluster

__all__ = ["ClusterError", "unload"]

ClusterArgument: TypeAlias = "str | Client | Cluster | None"


class ClusterError(OntolensError):
    """A cluster's fault, and not the input's. The same command can be run again."""


@contextmanager
def connected(cluster: ClusterArgument) -> Iterator[Cluster | None]:
    """Only a connection that is made here is closed here."""
    if cluster is None:
        yield None
        return
    if importlib.util.find_spec("distributed") is None:
        raise OntolensError('A cluster needs Dask. In the ontolens folder, run: pip install ".[cluster]"')
    from ontolens.cluster.connection import Cluster

    if isinstance(cluster, Cluster):
        yield cluster
    else:
        with closing(Cluster(cluster)) as opened:
            yield opened


def unload(cluster: str | Client, collection: StrPath | None = None) -> int:
    """Have the workers drop the vectors that searches sent them, of one collection or of all. Gives the bytes freed."""
    from ontolens.cluster import shards

    owner = None if collection is None else str(Path(collection).expanduser().resolve())
    with connected(cluster) as opened:
        return sum(opened.everywhere(shards.unload, owner)) if opened else 0
