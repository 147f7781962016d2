"""The last commit, installed as a stranger would, runs the demo. Each case takes two minutes, so they run
only with PRIORPLAN_FRESH=1, and need python3.12, python3.13 and python3.14 on PATH.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

pytestmark = pytest.mark.skipif(not os.environ.get("PRIORPLAN_FRESH"), reason="slow; set PRIORPLAN_FRESH=1")

REPOSITORY = Path(__file__).parents[2]
NOBODY = 65534
PROBE = """
import importlib.util, json, os, sys, numpy, priorplan
found = [name for name in ("torch", "rclpy", "distributed") if importlib.util.find_spec(name)]
print(json.dumps([sys.version, numpy.__version__, found, os.access(priorplan.__path__[0], os.W_OK)]))
"""


@pytest.fixture
def folder():
    with TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        Path(name).chmod(0o755)
        yield Path(name)


def install(folder, python, source, pins):
    """Install into a new environment. Only wheels are taken, and a compiler would fail."""
    subprocess.run([f"python{python}", "-m", "venv", folder / "env"], check=True)

    def pip(*words):
        command = [folder / "env/bin/python", "-m", "pip", *words, "--quiet", "--only-binary", ":all:"]
        subprocess.run(command, check=True, cwd=folder, env=os.environ | {"CC": "false", "CXX": "false"})

    package = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        pip("wheel", "--no-deps", package)
        (package,) = folder.glob("priorplan-*-py3-none-any.whl")
    pip("install", "--no-compile", package, *pins)


@pytest.mark.parametrize(
    ("python", "source", "numpy", "read_only"),
    [("3.12", "git", "1.26", True), ("3.13", "git", "2", False), ("3.14", "wheel", "2", False)],
)
def test_the_demo_runs_from_another_folder(folder, python, source, numpy, read_only):
    assert shutil.which(f"python{python}"), f"python{python} is not on PATH"
    install(folder, python, source, [f"numpy=={numpy}.*"])
    work, home = folder / "my work", folder / "home"
    work.mkdir()
    work.chmod(0o777)
    home.mkdir()
    user = {}
    if read_only:  # the home too, so there is nowhere to keep a cache
        subprocess.run(["chmod", "-R", "a+rX,a-w", folder / "env", home], check=True)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

    def run(*command):
        variables = {"PATH": str(folder / "env/bin"), "HOME": str(home)}  # no compiler, no ROS
        done = subprocess.run(command, cwd=work, env=variables, capture_output=True, text=True, **user)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        assert "Warning" not in done.stderr
        print(done.stderr)
        return json.loads(done.stdout)

    python_found, numpy_found, extras, writable = run("python", "-c", PROBE)
    assert (python_found.startswith(python), numpy_found.startswith(numpy)) == (True, True)
    assert (extras, writable) == ([], not read_only)
    results = run("priorplan", "demo", "--json")
    for name in ("arm", "usv", "wheel_leg"):
        assert results[name]["success"]
        assert all((work / f"out/demo/{name}.{kind}").stat().st_size > 10_000 for kind in ("png", "html"))
