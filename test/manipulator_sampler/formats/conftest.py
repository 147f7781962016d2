import pytest

from manipulator_sampler.formats.notices import warn_once


@pytest.fixture(autouse=True)
def fresh_warnings():
    warn_once.cache_clear()
