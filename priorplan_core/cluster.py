"""Jobs on a Dask cluster, whose workers have their own disks. `workers` is the way to use it."""

import hashlib
import logging
import pickle
import platform
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from priorplan_core.errors import InputError, shown
from priorplan_core.files import written_whole

PATIENCE = 5  # s for the scheduler to answer, and again for a first worker to join
PACKAGES = ("priorplan_core", "manipulator_sampler", "usv_dwa", "wheel_leg_planner")
DECISIVE = (".py", ".onnx", ".yaml", ".urdf", ".srdf")  # the installed files that a result can depend on

_log = logging.getLogger(__name__)


class _Job(NamedTuple):
    """A job under way."""

    future: Any

    def result(self) -> Any:
        self._wait()
        try:
            packed = self.future.result()
        except ModuleNotFoundError as error:
            problem = f"a worker lacks a package ({error}); install priorplan with the same extras there"
            raise InputError(problem, place="--cluster") from None
        return _unpacked(packed)

    def cancel(self) -> None:
        self.future.release()

    def _wait(self) -> None:
        """Wait until the job is done, or say that no worker is left to do it."""
        from distributed import wait

        client = self.future.client
        while not self.future.done():
            try:
                with client.as_current():
                    wait(self.future, PATIENCE)  # type: ignore[no-untyped-call]
            except TimeoutError:
                if not client.nthreads():
                    _log.warning("The cluster has lost all its workers. Waiting for a new `dask worker`.")
                    return


class Cluster(NamedTuple):
    """A connection to a scheduler."""

    client: Any
    threads: int  # of all its workers, when the connection was made

    def submit(self, function: Callable[[Any], Any], job: Any) -> _Job:
        """Start a job. If its worker dies, the scheduler gives it to another."""
        call = pickle.dumps(_Call(_run, installation(), _packed((function, job))))
        return _Job(self.client.submit(pickle.loads, call, pure=False))


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Yield a cluster whose workers all have this same priorplan."""
    try:
        import distributed
        from distributed.comm.core import CommClosedError
    except ModuleNotFoundError:
        raise InputError("needs the extra: pip install 'priorplan[cluster]'", place="--cluster") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it adds tracebacks to our messages
    connect: Any = distributed.Client
    try:
        client = connect(_checked(address), timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        problem = f"no Dask scheduler answers at {shown(address)}; start one with `dask scheduler` ({error})"
        raise InputError(problem, place="--cluster") from None
    with client:
        try:
            yield Cluster(client, _vetted_threads(client))
        except distributed.KilledWorker:
            raise InputError("one job killed several workers; see their logs", place="--cluster") from None
        except (CancelledError, CommClosedError):
            raise InputError(f"lost the scheduler at {shown(address)}", place="--cluster") from None


def _checked(address: str) -> str:
    if not address.strip():  # Dask would quietly start a cluster of its own, open to the network
        raise ValueError("expected tcp://HOST:PORT")
    return address


def _vetted_threads(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError("has no workers; start some with `dask worker`", place="--cluster") from None
    answers = client.run(pickle.loads, pickle.dumps(_Call(installation)), on_error="return")
    for worker, answer in answers.items():
        if answer != installation():
            raise _mismatch(worker, answer if isinstance(answer, str) else "no priorplan that can run jobs")
    return sum(client.nthreads().values())


def _mismatch(worker: str, found: str, wanted: str = "") -> InputError:
    problem = f"worker {worker} has {found}, but this machine has {wanted or installation()}"
    return InputError(f"{problem}; install the same on every machine", place="--cluster")


@cache
def installation() -> str:
    """Describe this priorplan by its content, which tells apart even two checkouts of one version."""
    digest = hashlib.sha256()
    for package in PACKAGES:
        spec = find_spec(package)
        assert spec is not None
        folder = Path(str(spec.origin)).parent
        # In a checkout the shipped data is behind links, which `rglob` does not follow.
        files = {file for top in (folder, *folder.glob("data/*")) for file in top.rglob("*")}
        for file in sorted(file for file in files if file.suffix in DECISIVE):
            digest.update(file.relative_to(folder).as_posix().encode() + file.read_bytes())
    return f"priorplan {digest.hexdigest()[:8]} on Python {'.'.join(platform.python_version_tuple()[:2])}"


class _Call:
    """Unpickling it makes the call. So Dask handles only bytes, and the scheduler needs no priorplan."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _run(wanted: str, packed: bytes) -> bytes:
    from distributed import get_worker

    if installation() != wanted:  # it joined after the others were vetted
        raise _mismatch(get_worker().address, installation(), wanted)
    function, job = _unpacked(packed)
    return _packed(function(job))


def _packed(value: Any) -> bytes:
    return zlib.compress(cloudpickle.dumps(value), 1)  # a boat's state is megabytes, mostly of zeros


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def stored_on_worker(name: str, content: bytes) -> Path:
    """Return a file with this content in the worker's own folder, which Dask removes with the worker."""
    from distributed import get_worker

    path = Path(get_worker().local_directory, hashlib.sha256(content).hexdigest(), name)
    if not path.exists():
        with written_whole(path) as temporary:
            temporary.write_bytes(content)
    return path
