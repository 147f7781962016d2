"""Where shipped data and the per-user cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def data_path(relative: str) -> Path:
    """Return a shipped file, such as "urdf/wheel_leg.urdf" or "config/usv/patrol.yaml"."""
    return Path(__file__).parent / "data" / relative


def cache_path(*parts: str) -> Path:
    """Return a place in the per-user cache, which `PRIORPLAN_CACHE` moves. It is safe to delete."""
    return Path(os.environ.get("PRIORPLAN_CACHE") or user_cache_path("priorplan"), *parts)
