"""Independent jobs on many cores, or on many machines."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

from priorplan_core.cluster import Cluster, connected, stored_on_worker
from priorplan_core.files import FilePath, read_bytes
from priorplan_core.startup import collect_rarely

JOBS_AHEAD = 32  # for each worker: so many that one slow job does not leave the others idle
IDLE_TIMEOUT = 300  # s, after which a worker process ends

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, `run_jobs` uses the Dask scheduler at `address`; with None, this machine."""
    if address is None:
        yield
        return
    with connected(address) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def local_count(workers: int | None) -> int:
    """Return `workers`, or one for each core that this process may use."""
    return workers or _cores()


@cache
def _cores() -> int:
    return int(cpu_count())


def worker_count(workers: int | None) -> int:
    """Return how many jobs `run_jobs` runs at once."""
    cluster = _cluster.get()
    return cluster.threads if cluster else local_count(workers)


def run_jobs[Job, Result](
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: int | None,
    *,
    ahead: int | None = None,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield each job's result, in order, with at most `ahead` jobs under way beyond the one yielded.

    Workers are spawned, never forked, and are kept between calls; one worker means this process. `threads`
    suits jobs that are large to copy and spend their time in kernels.

    Give each job its own seed, so that results do not depend on the number of workers. On a cluster a job
    may run twice, and reaches the user's files only through `carried` and `reader`.
    """
    count, cluster = worker_count(workers), _cluster.get()
    window = JOBS_AHEAD * count if ahead is None else ahead
    if cluster:
        yield from _in_order(partial(cluster.submit, function), jobs, window)
    elif count == 1:
        yield from map(function, jobs)
    elif threads:
        with ThreadPoolExecutor(count) as pool:
            yield from _in_order(lambda job: pool.submit(function, job), jobs, window)
    else:
        # Not joblib's Parallel, which polls for results every 10 ms: a whole training update can take 30.
        processes = get_reusable_executor(
            count, timeout=IDLE_TIMEOUT, initializer=collect_rarely, env=_ONE_THREAD
        )
        try:
            yield from _in_order(partial(processes.submit, function), jobs, window)
        except (Exception, KeyboardInterrupt):
            processes.shutdown(kill_workers=True)  # or the exit would wait for the running jobs
            raise


def _in_order[Job](submit: Callable[[Job], Any], jobs: Iterable[Job], ahead: int) -> Iterator[Any]:
    futures: deque[Any] = deque()
    try:
        for job in jobs:
            futures.append(submit(job))
            if len(futures) > ahead:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


def kept[Job, Result](build: Callable[[Job], Result]) -> Callable[[Job], Result]:
    """Let a worker keep what `build` made last, from job to job. A cluster's workers may be threads."""
    own = threading.local()

    @wraps(build)
    def latest(key: Job) -> Result:
        if not hasattr(own, "key") or own.key != key:
            own.value, own.key = build(key), key
        value: Result = own.value
        return value

    return latest


class _Carried(NamedTuple):
    path: Path
    content: bytes
    abroad: bool

    def __fspath__(self) -> str:
        return str(stored_on_worker(self.path.name, self.content) if self.abroad else self.path)


def carried(path: FilePath | None) -> FilePath | None:
    """Return a path that a job can open on any machine, and that is equal to others only with equal content.

    The file must not refer to further files.
    """
    return None if path is None else _Carried(Path(path), read_bytes(path), _cluster.get() is not None)


def reader[Result](read: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Return a call that gives a job `read(*arguments)`. For a cluster, it is read here and now."""
    return partial(_same, read(*arguments)) if _cluster.get() else partial(read, *arguments)


def _same[Result](value: Result) -> Result:
    return value
