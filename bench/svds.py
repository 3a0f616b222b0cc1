"""CuPy's side of svds.R, which starts it.

usage: svds.py counts|noise ROWS COLUMNS K RESIDUAL LAST_VALUE

Prints one line of CSV: a checksum of the matrix, seconds, the largest relative residual, Lanczos
steps, ncv, and the singular values. CuPy gets the matrix in both storage orders before its clock
starts, and the fastest of as many as three basis sizes.
"""

import math
import sys
import time

import cupy
from cupyx.scipy.sparse import csr_matrix
from cupyx.scipy.sparse.linalg import LinearOperator, svds

PRIME = 67108859
FACTORS = 128


def keys_of(first, end, salt):
    mixed = (cupy.arange(first + 1, end + 1, dtype=cupy.int64) * 40503 + salt) % PRIME
    return mixed * mixed % PRIME * mixed % PRIME


def hashed(left, right):
    mixed = (left * right + 12345) % PRIME
    return (mixed * mixed + left) % PRIME


def signs(keys):
    return hashed(keys[:, None], keys_of(0, FACTORS, 30_000_000)) % 2 * 2.0 - 1


def build_transpose(kind, rows, columns):
    row_keys = keys_of(0, rows, 10_000_000)
    loadings = signs(row_keys) * cupy.floor(64 / cupy.sqrt(cupy.arange(1.0, FACTORS + 1)))
    span = math.ceil(1e8 / rows)
    indices, values, sizes = [], [], [cupy.zeros(1, cupy.int64)]
    for first in range(0, columns, span):
        keys = keys_of(first, min(columns, first + span), 20_000_000)
        cells = hashed(row_keys, keys[:, None])
        is_stored = cells < PRIME // 20
        at = cupy.flatnonzero(is_stored)
        cells = cells.ravel()[at]
        if kind == "counts":
            signal = (signs(keys) @ loadings.T).ravel()[at]
            values.append(cupy.maximum(cupy.floor(signal / 32) + 1 + cells % 3, 1))
        else:
            values.append((cells % 1024 - 511.5) / 512)
        indices.append((at % rows).astype(cupy.int32))
        sizes.append(is_stored.sum(axis=1))
    starts = cupy.cumsum(cupy.concatenate(sizes)).astype(cupy.int32)
    parts = (cupy.concatenate(values), cupy.concatenate(indices), starts)
    return csr_matrix(parts, shape=(columns, rows))


def centred(x, transpose, steps):
    means = transpose @ cupy.ones(x.shape[0]) / x.shape[0]

    def times(v):
        steps[0] += 1
        return x @ v - means @ v

    def crosses(u):
        return transpose @ u - (means * u.sum() if u.ndim == 1 else means[:, None] * u.sum(axis=0))

    return LinearOperator(
        x.shape, matvec=times, rmatvec=crosses, matmat=times, rmatmat=crosses, dtype=x.dtype
    )


def timed(x, transpose, k, **options):
    steps = [0]
    cupy.random.seed(1)
    cupy.cuda.Device().synchronize()
    started = time.perf_counter()
    operator = centred(x, transpose, steps)
    u, d, vt = svds(operator, k, **options)
    cupy.cuda.Device().synchronize()
    seconds, count = time.perf_counter() - started, steps[0]
    misfits = (operator @ vt.T - u * d, operator.H @ u - vt.T * d)
    residual = max(float((cupy.linalg.norm(misfit, axis=0) / d).max()) for misfit in misfits)
    return seconds, residual, count, options["ncv"], *sorted(d.tolist(), reverse=True)


def main():
    rows, columns, k = map(int, sys.argv[2:5])
    residual, last_value = map(float, sys.argv[5:7])
    transpose = build_transpose(sys.argv[1], rows, columns)
    x = transpose.T.tocsr()
    x.has_canonical_format = transpose.has_canonical_format = True
    timed(x, transpose, k, ncv=k + 2, maxiter=k + 3)  # Compiles its kernels.
    # Its tolerance is absolute, and is for the residuals of x @ x.T.
    tol = residual * last_value**2
    runs = []
    for ncv in (3 * k, 2 * k, 8 * k // 5):
        if sum(run[0] for run in runs) < 10:
            runs.append(timed(x, transpose, k, ncv=ncv, tol=tol))
    checksum = float(transpose.data.sum()) + float(transpose.indices.sum(dtype=cupy.int64))
    print(checksum, *min(runs), sep=",")


if __name__ == "__main__":
    main()
