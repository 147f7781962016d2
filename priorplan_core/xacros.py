"""Expands a xacro in a process of its own.

Macros and expressions can take any time and memory, and only a process can be held to a limit on both.
"""

import io
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, read_xml
from priorplan_core.packages import package_folders

MAX_SECONDS = 5  # of processor time
MAX_BYTES = 2**30  # of memory
MAX_REASON_LENGTH = 500


def expand_xacro(content: bytes, source: FilePath, folder: Path, arguments: Mapping[str, str]) -> bytes:
    """Return the XML that a xacro stands for. Its relative includes start at `folder`."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(folder / Path(source).name), json.dumps(dict(arguments))],
        input=content.lstrip(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if done.returncode == -signal.SIGKILL:
        raise InputError(f"xacro took more than the limit of {MAX_SECONDS} s to expand it", source)
    if done.returncode:
        reason = " ".join(done.stderr.decode(errors="replace").split())
        advice = "; give it as a xacro argument, NAME:=VALUE" * ("Undefined substitution argument" in reason)
        raise InputError(f"xacro failed: {reason[-MAX_REASON_LENGTH:]}{advice}", source)
    return done.stdout


def _expanded(content: bytes, file: Path, arguments: dict[str, str]) -> bytes:
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        for candidate in package_folders(package, file.parent):
            if candidate.is_dir():
                return str(candidate)
        raise InputError(
            f"cannot find the package {shown(package)} in or above {file.parent}, or in a workspace"
        )

    def parse_include(_: None, filename: str) -> Any:
        if Path(filename).is_file():  # a missing one may be optional, which xacro knows
            read_xml(filename)
        return parse(None, filename)

    # xacro has no hooks. Its own $(find) needs a sourced workspace, and its parser expands entities.
    parse, xacro.parse, substitution_args._eval_find = xacro.parse, parse_include, find
    xacro.init_stacks(str(file))
    document = parse(io.BytesIO(content))
    xacro.process_doc(document, mappings=arguments)
    return bytes(document.toxml("utf-8"))


def _main() -> None:
    for kind, limit in ((resource.RLIMIT_CPU, MAX_SECONDS), (resource.RLIMIT_AS, MAX_BYTES)):
        with suppress(ValueError):  # a tighter limit holds already
            resource.setrlimit(kind, (limit, limit))
    try:
        with redirect_stdout(sys.stderr):
            expanded = _expanded(
                sys.stdin.buffer.read(), Path(sys.argv[1]).absolute(), json.loads(sys.argv[2])
            )
    except Exception as error:  # an expression in the file can raise anything
        cause: Any = error
        while getattr(cause, "exc", None) is not None:  # xacro wraps its errors
            cause = cause.exc
        if isinstance(cause, MemoryError):
            sys.exit(f"it needs more than the limit of {MAX_BYTES // 2**30} GB")
        sys.exit(str(cause if isinstance(cause, InputError) else error))
    sys.stdout.buffer.write(expanded)


if __name__ == "__main__":
    _main()
