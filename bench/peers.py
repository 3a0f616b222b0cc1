"""The peers' side of bench/run: prints a line of CSV for each workload, in float64.

usage: peers.py cupy|torch|inductor|jax WORKLOAD...

`inductor` is torch.compile, on the workloads that it can fuse. workloads.R defines the same
workloads for R, and protocol.R the same way of timing them.
"""

import itertools
import statistics
import sys
import time
from types import SimpleNamespace

import numpy as np

N = 100_000_000
SIDE = 8192
FUSED = {"black_scholes", "loglik", "mc_pi", "small_loop", "scale", "softmax"}
FUSED |= {"cor", "dist", "kmeans", "logistic"}


def load_cupy():
    import cupy
    from cupyx.scipy.special import ndtr

    def sum_rows(x, groups, like):
        sums = cupy.zeros_like(like)
        cupy.add.at(sums, groups, x)
        return sums, cupy.bincount(groups, minlength=len(like))

    rng = cupy.random.default_rng(1)
    return SimpleNamespace(
        xp=cupy,
        ndtr=ndtr,
        jit=lambda f: f,
        uniform=rng.random,
        normal=rng.standard_normal,
        sync=lambda result: cupy.cuda.Device().synchronize(),
        upload=cupy.asarray,
        download=cupy.asnumpy,
        copy=cupy.copy,
        sort=cupy.sort,
        row_medians=lambda x: cupy.median(x, 1),
        sum_rows=sum_rows,
    )


def load_torch(compiled):
    import torch

    def sum_rows(x, groups, like):
        sizes = torch.zeros_like(like[:, 0]).index_add_(0, groups, torch.ones_like(x[:, 0]))
        return torch.zeros_like(like).index_add_(0, groups, x), sizes

    where = {"dtype": torch.float64, "device": "cuda"}
    return SimpleNamespace(
        xp=torch,
        ndtr=torch.special.ndtr,
        jit=torch.compile if compiled else lambda f: f,
        uniform=lambda shape: torch.rand(shape, **where),
        normal=lambda shape: torch.randn(shape, **where),
        sync=lambda result: torch.cuda.synchronize(),
        upload=lambda a: torch.from_numpy(a).cuda(),
        download=lambda a: a.cpu(),
        copy=torch.clone,
        sort=lambda x: torch.sort(x).values,
        row_medians=lambda x: x.median(1),
        sum_rows=sum_rows,
    )


def load_jax():
    import jax
    from jax.scipy.special import ndtr

    jax.config.update("jax_enable_x64", True)
    keys = map(jax.random.key, itertools.count(1))
    return SimpleNamespace(
        xp=jax.numpy,
        ndtr=ndtr,
        jit=jax.jit,
        uniform=lambda shape: jax.random.uniform(next(keys), shape),
        normal=lambda shape: jax.random.normal(next(keys), shape),
        sync=jax.block_until_ready,
        upload=jax.device_put,
        download=np.asarray,
        copy=None,
        sort=jax.numpy.sort,
        row_medians=lambda x: jax.numpy.median(x, 1),
        sum_rows=lambda x, groups, like: (
            jax.ops.segment_sum(x, groups, len(like)),
            jax.numpy.bincount(groups, length=len(like)),
        ),
        new_key=lambda: next(keys),
        points=lambda key: jax.random.uniform(key, (2, N)),
    )


LOADERS = {
    "cupy": load_cupy,
    "torch": lambda: load_torch(compiled=False),
    "inductor": lambda: load_torch(compiled=True),
    "jax": load_jax,
}


def define_workloads(peer):
    """Gives name -> (function, maker of its arguments)."""
    xp, jit = peer.xp, peer.jit

    def vectors(count):
        return lambda: [peer.uniform((N,)) + 0.5 for _ in range(count)]

    def normals(*shapes):
        return lambda: [peer.normal(shape) for shape in shapes]

    def black_scholes(s, k, t):
        sd = 0.3 * xp.sqrt(t)
        d1 = (xp.log(s / k) + 0.065 * t) / sd
        return s * peer.ndtr(d1) - k * xp.exp(-0.02 * t) * peer.ndtr(d1 - sd)

    step = jit(lambda x, y: x * 0.99 + xp.sin(y) * 0.01)

    def small_loop(x, y):
        for _ in range(1000):
            x = step(x, y)
        return x

    def mc_pi(*key):  # Under jit, JAX needs its key as an argument.
        x, y = peer.points(*key) if key else (peer.uniform((N,)), peer.uniform((N,)))
        return (x * x + y * y < 1).sum()

    def scale(x):
        centred = x - x.mean(1)[:, None]
        return centred / xp.sqrt((centred * centred).sum(1) / (x.shape[1] - 1))[:, None]

    def softmax(x):
        e = xp.exp(x)
        return e / e.sum(0)

    def dist(x):
        if hasattr(xp, "cdist"):
            return xp.cdist(x, x)
        norms = (x * x).sum(1)
        return xp.sqrt(xp.clip(norms[:, None] + norms[None, :] - 2 * (x @ x.T), 0, None))

    def kmeans(x, centres):
        for _ in range(10):
            nearest = ((centres * centres).sum(1) - 2 * (x @ centres.T)).argmin(1)
            sums, sizes = peer.sum_rows(x, nearest, centres)
            centres = sums / sizes[:, None]
        return centres

    def points_and_centres():
        x = peer.normal((2_000_000, 64))
        return [x, x[:256] + 0]

    def logistic(x, y):
        b = x[:, 0] * 0
        for _ in range(6):
            mu = 1 / (1 + xp.exp(-(b @ x)))
            b = b + xp.linalg.solve((x * (mu * (1 - mu))) @ x.T, x @ (y - mu))
        return b

    def labelled_cases():
        return [peer.normal((100, 5_000_000)), xp.floor(peer.uniform((5_000_000,)) * 2)]

    def positive_definite(order):
        def make():
            x = peer.normal((order, order + 64))
            return [x @ x.T]

        return make

    svd = jit(lambda x: xp.linalg.svd(x, full_matrices=False))

    # An R matrix of n rows and p columns has the memory layout of a (p, n) array here.
    return {
        "copy": (peer.copy, vectors(1)),
        "upload": (peer.upload, lambda: [np.full(N, 1.5)]),
        "download": (peer.download, vectors(1)),
        "add": (jit(lambda x, y: x + y), vectors(2)),
        "sum": (jit(lambda x: x.sum()), vectors(1)),
        "black_scholes": (jit(black_scholes), vectors(3)),
        "loglik": (jit(lambda e, y: (y * e - xp.log1p(xp.exp(e))).sum()), vectors(2)),
        "mc_pi": (jit(mc_pi), lambda: [peer.new_key()] if hasattr(peer, "new_key") else []),
        "rnorm": (lambda: peer.normal((N,)), list),
        "small_loop": (small_loop, normals((1000,), (1000,))),
        "scale": (jit(scale), normals((100, N // 100))),
        "softmax": (jit(softmax), normals((100, N // 100))),
        "cumsum": (jit(lambda x: xp.cumsum(x, 0)), vectors(1)),
        "sort": (jit(peer.sort), vectors(1)),
        "median": (jit(xp.median), vectors(1)),
        "col_medians": (jit(peer.row_medians), normals((N // 5000, 5000))),
        "matmul": (jit(lambda a, b: a @ b), normals((SIDE, SIDE), (SIDE, SIDE))),
        "crossprod": (jit(lambda x: x @ x.T), normals((512, 1_000_000))),
        "chol": (jit(xp.linalg.cholesky), positive_definite(SIDE)),
        "solve": (jit(xp.linalg.solve), normals((SIDE, SIDE), (SIDE, 64))),
        "eigen": (jit(xp.linalg.eigh), positive_definite(SIDE // 2)),
        "svd": (svd, normals((SIDE // 2, SIDE // 2))),
        "svd_tall": (svd, normals((N // 200, 200))),
        "cor": (jit(xp.corrcoef), normals((20_000, 2000))),
        "dist": (jit(dist), normals((30_000, 100))),
        "kmeans": (jit(kmeans), points_and_centres),
        "logistic": (jit(logistic), labelled_cases),
    }


def later_calls(call, warm_up_s=1.5, budget_ms=1000):
    warm = time.perf_counter() + warm_up_s
    call()
    while call() <= 100 and time.perf_counter() <= warm:
        pass
    times = []
    while len(times) < 3 or (len(times) < 30 and sum(times) < budget_ms):
        times.append(call())
    return times


def measure(peer, function, make, renew):
    kept = None if renew else make()

    def call():
        arguments = make() if renew else kept
        peer.sync(arguments)
        start = time.perf_counter()
        result = function(*arguments)
        peer.sync(result)
        return 1e3 * (time.perf_counter() - start)

    first = call()
    times = later_calls(call)
    return f"{first:.4f},{statistics.median(times):.4f},{statistics.mean(times):.4f},NA,ok"


def main(who, names):
    if who == "inductor":
        names = [name for name in names if name in FUSED]
    elif who != "jax" and {"add", "sum"} & set(names):
        names = names + ["copy"]  # The bandwidth that those two are measured against.
    if not names:
        return
    peer = LOADERS[who]()
    workloads = define_workloads(peer)
    for name in names:
        if name not in workloads:
            continue
        try:
            # JAX keeps the host copy of an array that has been read, so download new ones.
            line = measure(peer, *workloads[name], renew=name == "download")
        except Exception as error:  # One row's failure should not cost the run the others.
            print(f"{who} {name}: {error}", file=sys.stderr)
            line = "NA,NA,NA,NA,error"
        print(f"{who},{name},{line}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in LOADERS:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
