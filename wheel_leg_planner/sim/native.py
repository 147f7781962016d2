"""Lets a kernel call `mj_step`, so that a whole episode runs without returning to Python."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@cache
def step_address() -> int:
    """Return the address of `mj_step` in the library that the mujoco package has loaded."""
    folder = Path(mujoco.__file__).parent
    library = next(file for name in ("libmujoco.*", "mujoco.dll") for file in folder.glob(name))
    return ctypes.cast(ctypes.CDLL(str(library)).mj_step, ctypes.c_void_p).value or 0


def _call(_typing: Any, function: Any, model: Any, data: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, addresses: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        callee = builder.inttoptr(addresses[0], ir.FunctionType(ir.VoidType(), [pointer] * 2).as_pointer())
        builder.call(callee, [builder.inttoptr(address, pointer) for address in addresses[1:]])

    return types.void(types.int64, types.int64, types.int64), generate


# The addresses are arguments, not constants: they change with each process, and kernels are cached on disk.
call = intrinsic(_call)
