import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from priorplan.cli import app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data."""
    folder = os.environ.get("PRIORPLAN_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PRIORPLAN_DATA does not name the folder of benchmark data")
    return Path(folder)


@pytest.fixture
def cli():
    """Run `priorplan` in this process; the result has exit_code, stdout and stderr."""
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
