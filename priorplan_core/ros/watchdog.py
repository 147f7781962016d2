"""Which inputs have gone silent. It runs on the steady clock, which goes on when /clock does not."""

import time
from collections.abc import Callable, Mapping, Sequence


class Watchdog:
    """Named inputs, each with its own timeout [s]. `scale` multiplies every timeout."""

    def __init__(self, scale: float = 1.0, clock: Callable[[], float] = time.monotonic) -> None:
        self.scale, self.clock = scale, clock
        self.timeouts: Mapping[str, float] = {}
        self.required: Sequence[str] = ()
        self._heard: dict[str, float] = {}

    def feed(self, name: str) -> None:
        """Note that a usable message has come."""
        self._heard[name] = self.clock()

    def fresh(self, name: str) -> bool:
        """Tell whether an input has been fed within its timeout."""
        return name in self._heard and self.clock() - self._heard[name] <= self.scale * self.timeouts[name]

    def fault(self) -> str:
        """Name the required inputs that are missing or stale, or return an empty string."""
        return "; ".join(self._complaint(name) for name in self.required if not self.fresh(name))

    def has_lost_any(self) -> bool:
        """Tell whether a required input has come and gone, as opposed to not having started."""
        return any(name in self._heard and not self.fresh(name) for name in self.required)

    def forget(self) -> None:
        """Treat every input as never heard."""
        self._heard.clear()

    def _complaint(self, name: str) -> str:
        if name not in self._heard:
            return f"{name} is missing"
        return f"{name} is stale ({self.clock() - self._heard[name]:.1f} s)"
