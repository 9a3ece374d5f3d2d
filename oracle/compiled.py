"""How this package uses numba.

Logic is written once as plain functions marked `@jitable`: Python interprets them for a
plain game, and numba compiles them when they are reached from an `entry`.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing can allocate, and no array is reference-counted. The counts
# are atomic, so they would dominate a tick. Callers pass all storage in and keep it alive.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# Compiled, `int` keeps a narrow or unsigned type, and mixing those with signed ones gives floats.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def jitable(function: Function) -> Function:
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """`jitable`, for small functions on a hot path."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


class _Notice(event.Listener):
    """Says why the first run is slow. numba sends no event for what it loads from its cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("oracle."):
            self.said = True
            print("Compiling the game. This takes about a minute, and only the first time.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@cache
def _source_digest(extra_file: str) -> str:
    files = {*Path(__file__).parent.rglob("*.py"), Path(extra_file)}
    return hashlib.sha256(b"".join(sorted(file.read_bytes() for file in files))).hexdigest()[:16]


@cache
def entry(function: Any, game_type: type | None = None, *, allocates: bool = False) -> Any:
    """`function` compiled for calls from Python, free of the GIL and cached on disk."""
    # numba's cache watches only the function's own file, so the name covers all the others.
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{function.__name__}_{_source_digest(inspect.getfile(game_type or function))}"
    dispatcher = numba.njit(nogil=True, **{**_OPTIONS, "_nrt": allocates})(renamed)
    with suppress(RuntimeError):  # if no folder is writable, each process compiles
        dispatcher.enable_caching()
    return dispatcher


def method(owner: type) -> Callable[[Function], Function]:
    """Make a function a method of the NamedTuple `owner`, in Python and in compiled code.

    Generic code that calls methods is cached on disk; code that is handed functions is not.
    """

    def attach(function: Function) -> Function:
        def select(self: Any, *_: Any) -> Any:
            return function if self.instance_class is owner else None

        def call(self: Any, *arguments: Any) -> Any:
            return entry(function, owner)(self, *arguments)

        select.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        overload_method(BaseNamedTuple, function.__name__, jit_options=_OPTIONS)(select)
        setattr(owner, function.__name__, call)
        return jitable(function)

    return attach
