"""The one decorator for compiled code.

A kernel releases the GIL, keeps NaN and infinity meaningful, and is cached per user under a hash of every
source file that it can reach. Numba's own cache looks at one file, so it keeps running a stale callee.
"""

import fcntl
import gc
import hashlib
import logging
import math
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numba
from llvmlite.binding import Linkage
from numba.core import caching, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.cpython import mathimpl
from numba.np.math import mathimpl as numpy_mathimpl

from priorplan_core.paths import cache_path

# Never "nnan" or "ninf": with them, isnan and isinf return False.
FAST_MATH = frozenset({"nsz", "arcp", "contract", "reassoc"})

_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


def _is_finite(builder: Any, value: Any) -> Any:
    above = builder.fcmp_ordered(">", value, value.type(-math.inf))
    return builder.and_(above, builder.fcmp_ordered("<", value, value.type(math.inf)))


# Numba tests whether x - x is a number. For a sum, "reassoc" folds that to 0, and NaN passes as finite.
mathimpl.is_finite = numpy_mathimpl.is_finite = _is_finite


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python or other kernels call. It must return after bounded work."""
    dispatcher = _compile(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
        dispatcher.compile = partial(_compile_alone, dispatcher.compile, dispatcher._cache.lock_file)
    return cast(Function, dispatcher)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call and that allocates no array.

    It has no Python entry point and counts no references, so it compiles and runs faster. From Python it
    runs uncompiled.
    """
    return _register(function, forceinline=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small `subkernel` into each of its callers."""
    return _register(function, forceinline=True)


def _options() -> dict[str, Any]:
    return {"fastmath": set(FAST_MATH), "error_model": "numpy", "no_cfunc_wrapper": True}


def _compile(function: Callable[..., Any]) -> Any:
    return numba.njit(nogil=True, _nrt=True, pipeline_class=_Compiler, **_options())(function)


def _compile_alone(compile_or_load: Callable[[Any], Any], lock_file: Path, signature: Any) -> Any:
    """Let one process compile a kernel while the others wait for it, as a launch file's nodes do."""
    with global_compiler_lock, ExitStack() as stack:  # in the other order, threads could deadlock
        with suppress(OSError):  # with no cache to share, each compiles for itself
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(lock_file.open("a")), fcntl.LOCK_EX)
        return compile_or_load(signature)


class _SealedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Machine code that calls its own copy of each callee.

    Otherwise it calls whichever copy the process loaded first. Copies can round differently, so the run that
    compiled a kernel would not give the same result as the runs that load it.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _PartLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A subkernel's code. Kernels optimise and assemble their own copies, so neither is done here."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Once it is final there is no machine code, and so no place for Numba to note its environment."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    library_class: type = _SealedLibrary

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.library_class(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Compile without the garbage collector, which would walk Numba's graphs again and again."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _PartCompiler(_Compiler):
    library_class = _PartLibrary


def part_options(forceinline: bool) -> dict[str, Any]:
    """Return Numba's options for code that only kernels call."""
    return _options() | {"_nrt": False, "forceinline": forceinline, "pipeline_class": _PartCompiler}


def _register[Function: Callable[..., Any]](function: Function, forceinline: bool) -> Function:
    source_hash(function.__module__)  # read now: an edit after this import must not name the old code
    numba.extending.register_jitable(**part_options(forceinline))(function)
    return function


@cache
def source_hash(module: str) -> str:
    """Hash a module's source with all that it imports, at any depth, from its package and from this one."""
    packages = {name: _package_root(name) for name in (module.partition(".")[0], "priorplan_core")}
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        root = packages.get(name.partition(".")[0])
        if root is not None and name not in sources:
            sources[name] = _source(root, name)
            for parent, names in _IMPORT.findall(sources[name]):
                pending += [parent, *(f"{parent}.{n}".lstrip(".") for n in re.findall(r"[\w.]+", names))]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


def _package_root(package: str) -> Path:
    loaded = sys.modules.get(package)
    file = Path(getattr(loaded, "__file__", None) or ".")
    return file.parent.parent if file.name == "__init__.py" else file.parent


@cache
def _source(root: Path, module: str) -> str:
    stem = root.joinpath(*module.split("."))
    files = [stem.with_suffix(".py"), stem / "__init__.py"]
    if module == "__main__":
        files = [Path(getattr(sys.modules[module], "__file__", "."))]
    return next((file.read_text("utf-8") for file in files if file.is_file()), "")


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._line = function.__code__.co_firstlineno
        self._py_file = function.__code__.co_filename

    def get_cache_path(self) -> str:
        return str(cache_path("kernels", f"{self._module}-{self.get_source_stamp()}"))

    def get_source_stamp(self) -> str:
        return source_hash(self._module)

    def get_disambiguator(self) -> str:
        return f"{self._line}-{numba.__version__}-{int(bool(numba.config.BOUNDSCHECK))}"

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "_Locator":
        return cls(function)


class _CacheFiles(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Store(caching.IndexDataCacheFile):  # type: ignore[misc]
    """One file a signature. With Numba's numbered files, two processes can swap their signatures' code."""

    def save(self, key: Any, compiled: Any) -> None:
        self._save_data(self._name(key), (key, compiled))

    def load(self, key: Any) -> Any:
        try:
            saved_key, compiled = self._load_data(self._name(key))
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return compiled if saved_key == key else None

    def _name(self, key: Any) -> str:
        return f"{Path(self._index_name).stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheFiles

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Store(self.cache_path, self._impl.filename_base, source_hash(function.__module__))
        self.lock_file = Path(self.cache_path, f"{function.__name__}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            _announce(self._py_func.__module__.partition(".")[0])
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            _warn_unsaved(error.strerror)


@cache
def _announce(package: str) -> None:
    logging.getLogger(package).warning("Compiling the %s kernels, on this first run only.", package)


@cache
def _warn_unsaved(why: str | None) -> None:
    logging.getLogger(__name__).warning(
        "Cannot keep compiled kernels in %s (%s). Set PRIORPLAN_CACHE to a writable folder.",
        cache_path(),
        why,
    )
