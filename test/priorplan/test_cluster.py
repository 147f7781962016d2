"""A real scheduler and two worker processes, on loopback.

The workers run in another folder and every file is given by a relative path, so they cannot open any.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.loopback import private_network
from priorplan_core.errors import InputError
from priorplan_core.workers import on_cluster, run_jobs

distributed = pytest.importorskip("distributed")

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("released")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
TIMES = {"planning_time_s", "first_solution_s", "search_s", "history", "summary", "strategies"}


class Dask:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.scheduler = self._start("dask_scheduler", "--port", "0")
        self.client = stack.enter_context(
            distributed.Client(scheduler_file=folder / "scheduler.json", timeout=120, set_as_default=False)
        )
        self.address = self.client.scheduler.address

    def _start(self, program, *words, **variables):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *LOOPBACK, *words]
        process = subprocess.Popen(
            [*command, "--scheduler-file", "scheduler.json"], cwd=self.folder, env=os.environ | variables
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, threads=1, **variables):
        count = len(self.client.nthreads())
        words = "--no-nanny", "--nthreads", str(threads), "--local-directory", "scratch"
        process = self._start("dask_worker", *words, **variables)
        self.wait_for(count + 1)
        return process

    def wait_for(self, count):
        deadline = time.monotonic() + 120
        while len(self.client.nthreads()) != count:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with private_network(), ExitStack() as stack:
        dask = Dask(tmp_path_factory.mktemp("elsewhere"), stack)
        dask.add_worker(threads=2)
        dask.add_worker()
        yield dask


@pytest.fixture
def here_and_there(cli, dask, tmp_path, monkeypatch):
    """Run a command with one local worker and on the cluster; {} in a word is `here` or `there`."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        workers = dask.client.nthreads()
        with distributed.get_task_stream(dask.client) as stream:
            runs = [
                cli(*(str(word).format(place) for word in words), "--json", *options)
                for place, options in (("here", ("--workers", 1)), ("there", ("--cluster", dask.address)))
            ]
        assert [done.exit_code for done in runs] == [0, 0], runs[1].stderr
        assert stream.data
        assert dask.client.nthreads() == workers, "a worker crashed, and another did its jobs"
        return [without_times(json.loads(done.stdout)) for done in runs]

    return run


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key not in TIMES}
    return [without_times(item) for item in value] if isinstance(value, list) else value


def arm_problems(count):
    Path("problems").mkdir()
    for number in range(count):
        for name in ("scene", "request"):
            shutil.copy(ROOT / f"config/arm/{name}.yaml", f"problems/{name}{number}.yaml")


def test_the_arm_plans_a_users_problems_with_their_model(here_and_there):
    arm_problems(4)
    shutil.copy(ROOT / "manipulator_sampler/models/panda.onnx", "mine.onnx")
    words = "--problems", "problems", "--model", "mine.onnx", "--sampler", "lsg", "--time-limit", 300
    here, there = here_and_there("arm", "bench", *words)
    assert here == there
    assert [problem["sampler_used"] for problem in there["problems"] if problem["success"]] == ["lsg"] * 4


def test_the_boat_sails_with_a_users_folder_of_models(here_and_there):
    shutil.copytree(ROOT / "usv_dwa/models", "mine")
    words = "--episodes", 3, "--model", "mine", "--method", "learned", "--method", "fixed"
    here, there = here_and_there("usv", "bench", *words)
    assert here == there
    assert len({case["time_s"] for case in there["cases"]}) == 3


def test_the_wheel_legged_robot_crosses_with_a_users_model(here_and_there):
    shutil.copy(ROOT / "wheel_leg_planner/models/learned.onnx", "mine.onnx")
    words = "--episodes", 2, "--model", "mine.onnx", "--planner", "learned"
    here, there = here_and_there("wheel-leg", "bench", *words)
    assert here == there
    assert all(there["mean_time_s"].values())


@pytest.mark.parametrize(
    ("system", "model", "words"),
    [
        ("arm", "sampler.onnx", ("--problems", "problems")),
        ("usv", "learned.onnx", ("--method", "learned")),
        ("wheel-leg", "learned.onnx", ()),
    ],
)
def test_training_gives_the_same_model(here_and_there, system, model, words):
    arm_problems(2)
    recipe = (RELEASED / system / "recipe.yaml").read_text()
    recipe = recipe.replace("rounds: 2, updates: 1", "rounds: 1, updates: 2")  # a voyage goes on elsewhere
    Path("recipe.yaml").write_text(recipe.replace("rehearsals: 2", "rehearsals: 2\n    episodes: 2"))
    here_and_there(system, "train", "--config", "recipe.yaml", "--out", "{}", *words)
    assert Path("here", model).read_bytes() == Path("there", model).read_bytes()


def test_a_killed_worker_loses_nothing(dask, tmp_path):
    def square(number):
        if number == 9 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    dask.wait_for(2)
    with on_cluster(dask.address):
        assert list(run_jobs(square, range(30), None)) == [number * number for number in range(30)]
    dask.wait_for(1)
    dask.add_worker()


@pytest.fixture
def lone(tmp_path):
    """A cluster of one worker, which a test may ruin."""
    with private_network(), ExitStack() as stack:
        dask = Dask(tmp_path, stack)
        dask.add_worker()
        yield dask


def test_with_no_worker_left_it_says_so_and_waits_for_one(lone, tmp_path, monkeypatch, caplog):
    def double(number):
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 2 * number

    def rescue():
        deadline = time.monotonic() + 120
        while "lost all its workers" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.05)
        lone.add_worker()

    with on_cluster(lone.address), ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("priorplan_core.cluster.PATIENCE", 0.1)
        pool.submit(rescue)
        assert list(run_jobs(double, [1, 2], None)) == [2, 4]
    assert caplog.text.count("lost all its workers") == 1


def test_a_scheduler_that_dies_is_named(lone):
    def kill(pid):
        os.kill(pid, signal.SIGKILL)

    with pytest.raises(InputError, match="lost the scheduler"), on_cluster(lone.address):
        list(run_jobs(kill, [lone.scheduler.pid], None))


def test_bad_input_in_a_job_keeps_its_message(dask):
    def refuse(line):
        raise InputError("too wide", "route.csv", f"line {line}")

    with on_cluster(dask.address), pytest.raises(InputError, match=r"^route\.csv: line 3: too wide$"):
        list(run_jobs(refuse, [3], None))


def test_a_package_that_a_worker_lacks_is_named(dask):
    with on_cluster(dask.address), pytest.raises(InputError, match=r"a worker lacks .*no_such_extra"):
        list(run_jobs(__import__, ["no_such_extra"], None))


@pytest.mark.parametrize(
    ("package", "code", "message"),
    [("usv_dwa", "", "has priorplan "), ("priorplan_core", "raise ModuleNotFoundError", "has no priorplan")],
)
def test_a_worker_without_the_same_priorplan_is_named(cli, dask, tmp_path, package, code, message):
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").write_text(code)
    others = set(dask.client.nthreads())
    worker = dask.add_worker(PYTHONPATH=str(tmp_path))
    (address,) = set(dask.client.nthreads()) - others
    refused = cli("usv", "bench", "--cluster", dask.address)
    worker.kill()
    dask.wait_for(2)
    assert refused.exit_code == 2
    assert f"worker {address} {message}" in refused.stderr


@pytest.mark.usefixtures("dask")
@pytest.mark.parametrize("address", ["127.0.0.1:{}", "", "nonsense://127.0.0.1:{}"])
def test_an_address_without_a_scheduler_is_bad_input(cli, monkeypatch, address):
    monkeypatch.setattr("priorplan_core.cluster.PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused = cli("usv", "bench", "--cluster", address.format(closed.getsockname()[1]))
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "no Dask scheduler answers" in refused.stderr
