"""Costly geometry, kept in the per-user cache under a hash of the code that made it."""

import contextlib
import hashlib
from typing import Any

from priorplan_core.checkpoints import load_checkpoint, save_checkpoint
from priorplan_core.errors import InputError
from priorplan_core.kernel import source_hash
from priorplan_core.paths import cache_path


class Entry:
    """One place in the cache, for a result of `module` whose inputs `key` describes."""

    def __init__(self, module: str, key: object) -> None:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        self._path = cache_path("geometry", source_hash(module), f"{name}.npz")

    def load(self) -> dict[str, Any] | None:
        """Return what was saved, or None. A damaged entry counts as none."""
        with contextlib.suppress(InputError):
            return load_checkpoint(self._path, {})
        return None

    def save(self, values: dict[str, Any]) -> None:
        """Save arrays and plain values if possible. An unwritable cache only costs time."""
        with contextlib.suppress(InputError):
            save_checkpoint(self._path, {}, values)
