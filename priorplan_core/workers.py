"""Independent jobs on many cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

Job = TypeVar("Job")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """Return `workers`, or one for each core that this process may use."""
    return workers or int(cpu_count())


def run_jobs(function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None) -> Iterator[Result]:
    """Yield each job's result, in order.

    Workers are spawned, never forked, and are kept between calls; one worker means this process. Give each
    job its own seed, so that results do not depend on the number of workers.
    """
    # joblib would pass large arrays as read-only maps, for which every kernel compiles again.
    parallel = Parallel(n_jobs=worker_count(workers), return_as="generator", max_nbytes=None)
    yield from parallel(delayed(function)(job) for job in jobs)
