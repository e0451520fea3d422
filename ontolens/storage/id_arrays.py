"""Reading very many ids at once."""

import numpy as np
from numpy.typing import NDArray

from ontolens.storage.reader import Reader

Ids = NDArray[np.int64]


def id_array(reader: Reader, sql: str, *parameters: object) -> Ids:
    """The column `id` of a query."""
    return reader.arrays(f"SELECT group_concat(id) FROM ({sql})", *parameters)[0]


def every_image(reader: Reader) -> Ids:
    """Ascending."""
    return np.sort(id_array(reader, "SELECT id FROM images"))
