"""Warnings about input that is odd but usable."""

import logging
from collections.abc import Iterable
from functools import lru_cache

from priorplan_core.errors import MAX_NAMES_LISTED, printable, shown

_LOG = logging.getLogger("priorplan.arm")


@lru_cache(maxsize=256)
def warn_once(text: str) -> None:
    """Log a warning, unless it was logged before: every file of a set tends to have the same flaw."""
    _LOG.warning("warning: %s", printable(text))


def warn_unknown(where: str, names: Iterable[str]) -> None:
    """Warn that these names, if there are any, match nothing and are skipped."""
    unknown = sorted(set(names))
    if unknown:
        warn_once(f"{where}: skipped unknown names {', '.join(map(shown, unknown[:MAX_NAMES_LISTED]))}")
