"""Checking the vectors that users give."""

import numpy as np
from numpy.typing import ArrayLike

from ontolens.errors import OntolensError
from retrieval.index import LARGEST_COMPONENT


def checked_vectors(vectors: ArrayLike, dimension: int | None) -> np.ndarray:
    """A matrix of floats, with a vector in each row."""
    try:
        matrix = np.asarray(vectors)
        matrix = np.atleast_2d(matrix.tolist() if matrix.dtype == object else matrix)  # A pandas column of arrays.
    except ValueError as error:
        raise OntolensError("The vectors differ in length.") from error
    if matrix.dtype.kind not in "fiub" or matrix.ndim != 2 or not matrix.size:
        raise OntolensError(f"Vectors must be rows of real numbers, not {matrix.dtype} in the shape {matrix.shape}.")
    if dimension and matrix.shape[1] != dimension:
        raise OntolensError(f"The collection's vectors have {dimension} dimensions, and these have {matrix.shape[1]}.")
    matrix = matrix if matrix.dtype == np.float32 else matrix.astype(np.float64, copy=False)
    if not -LARGEST_COMPONENT <= matrix.min() <= matrix.max() <= LARGEST_COMPONENT:
        first = (abs(matrix) <= LARGEST_COMPONENT).all(axis=1).argmin()
        raise OntolensError(f"Vector {first} holds NaN, infinity or a number beyond {LARGEST_COMPONENT:g}.")
    return matrix
