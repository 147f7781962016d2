"""The clock of `time.perf_counter`, for kernels. It serves reports only; no result depends on it."""

import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _nanoseconds(_typing: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        now = cgutils.alloca_once(builder, ir.LiteralStructType([_INT64, _INT64]))
        signature = ir.FunctionType(_INT32, [_INT32, now.type])
        read = cgutils.get_or_insert_function(builder.module, signature, "clock_gettime")
        builder.call(read, [_INT32(time.CLOCK_MONOTONIC), now])
        seconds, rest = (builder.extract_value(builder.load(now), field) for field in range(2))
        return builder.add(builder.mul(seconds, _INT64(10**9)), rest)

    return types.int64(), emit


nanoseconds: Callable[[], int] = intrinsic(_nanoseconds)
