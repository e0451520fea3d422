"""Checking the vectors that users give."""

import numpy as np
from numpy.typing import ArrayLike

from ontolens.errors import OntolensError
from retrieval.index import LARGEST_COMPONENT


def checked_vectors(vectors: ArrayLike, dimension: int | None) -> np.ndarray:
    """A matrix with a vector in each row. An array is not copied, so a memory-mapped one stays on disk."""
    try:
        matrix = np.asarray(vectors)
        matrix = np.atleast_2d(matrix.tolist() if matrix.dtype == object else matrix)  # A pandas column of arrays.
    except ValueError as error:
        raise OntolensError("The vectors differ in length.") from error
    if matrix.dtype.kind not in "fiub" or matrix.ndim != 2 or not matrix.size:
        raise OntolensError(f"Vectors must be rows of real numbers, not {matrix.dtype} in the shape {matrix.shape}.")
    if dimension and matrix.shape[1] != dimension:
        raise OntolensError(f"The collection's vectors have {dimension} dimensions, and these have {matrix.shape[1]}.")
    if not -LARGEST_COMPONENT <= float(matrix.min()) <= float(matrix.max()) <= LARGEST_COMPONENT:
        least, most = matrix.min(axis=1).astype(float), matrix.max(axis=1).astype(float)
        first = (np.maximum(-least, most) <= LARGEST_COMPONENT).argmin()
        raise OntolensError(f"Vector {first} holds NaN, infinity or a number beyond {LARGEST_COMPONENT:g}.")
    return matrix
