"""How this package uses numba.

Logic is written once as plain functions marked `@jitable`: Python interprets them for a
plain game, and numba compiles them when they are reached from an `entry`.
"""

import hashlib
import inspect
import re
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
from numba.extending import overload, overload_method

from oracle.jit.pipeline import ForgivingCache, InnerCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime nothing can allocate, and no array is reference-counted. The counts
# are atomic, so they would dominate a tick. Callers pass all storage in and keep it alive.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
# For what only compiled code calls. Unless it is told otherwise, numba inlines all that an inlined function calls,
# however large.
INNER_OPTIONS = {**_OPTIONS, "forceinline": False, "pipeline_class": InnerCompiler}
_PACKAGE = Path(__file__).parents[1]
_APART = ("games", "sight")  # the core's compiled code calls nothing in these
_IS_COMPILED = re.compile(rb"@(jitable|inlined|intrinsic|native)")

# Compiled, `int` keeps a narrow or unsigned type, and mixing those with signed ones gives floats.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


MARKED: dict[Any, bool] = {}  # every `jitable` function, and whether it is inlined


def _mark(function: Function, *, is_inlined: bool) -> Function:
    """As numba's `register_jitable`, but for the CPU alone: a GPU's compiler takes none of our options."""
    options = {**INNER_OPTIONS, "forceinline": is_inlined}
    overload(function, jit_options=options, strict=False, target="cpu")(lambda *arguments, **named: function)
    MARKED[function] = is_inlined
    return function


def jitable(function: Function) -> Function:
    return _mark(function, is_inlined=False)


def inlined(function: Function) -> Function:
    """`jitable`, for small functions on a hot path."""
    return _mark(function, is_inlined=True)


class _Notice(event.Listener):
    """Says why the first run is slow. numba sends no event for what it loads from its cache."""

    said = False

    def on_start(self, started: Any) -> None:
        subject = getattr(started.data["dispatcher"].py_func, "subject", None)
        if subject and not self.said:
            self.said = True
            print(f"Compiling {subject} for this processor. Later runs skip these seconds.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


def _subject(owner: Any) -> str:
    """What is being compiled, in a user's words."""
    if owner.__module__.startswith("oracle.games."):
        return f"the game {owner.__module__.split('.')[2]}"
    if owner.__module__.startswith("oracle.sight."):
        return "the screen reader"
    if owner.__module__.startswith("policy_lab."):
        return "the training step"
    return "the scorer" if owner.__module__.startswith("oracle.") else f"the game of {owner.__module__}"


event.register("numba:compile", _Notice())


def _files_beside(file: Path) -> list[Path]:
    """The Python files of `file`'s folder, and of the packages inside it."""
    folder = file.parent
    packages = [marker.parent for marker in folder.glob("*/__init__.py")]
    return [*folder.glob("*.py"), *(each for package in packages for each in package.rglob("*.py"))]


@cache
def _source_digest(file: Path) -> str:
    """Covers `file`, the files beside it, and the core's compiled code. One game's edits leave the others cached."""
    core_files = {each for each in _PACKAGE.rglob("*.py") if each.relative_to(_PACKAGE).parts[0] not in _APART}
    shared_files = set(Path(__file__).parent.glob("*.py"))  # these also hold constants, and settings of the compiler
    sources = [text for text in map(Path.read_bytes, core_files - shared_files) if _IS_COMPILED.search(text)]
    sources += map(Path.read_bytes, shared_files)
    own_files = [file] if file in core_files else _files_beside(file)
    sources += [each.read_bytes() for each in own_files]
    return hashlib.sha256(b"".join(sorted(sources))).hexdigest()[:16]


@cache
def entry(function: Any, game_type: type | None = None, *, allocates: bool = False) -> Any:
    """`function` compiled for calls from Python, free of the GIL and cached on disk."""
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.subject = _subject(game_type or function)  # type: ignore[attr-defined]
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **{**_OPTIONS, "_nrt": allocates})(renamed)
    # With no source file (a notebook) or no writable folder, each process compiles.
    with suppress(RuntimeError, OSError, TypeError):
        # numba's cache watches only the function's own file, so the name covers all the others.
        renamed.__qualname__ = f"{function.__name__}_{_source_digest(Path(inspect.getfile(game_type or function)))}"
        dispatcher._cache = ForgivingCache(renamed)
    return dispatcher


def bound(function: Any, *example: Any) -> Any:
    """`entry`, for arguments of exactly the example's types.

    numba works out a NamedTuple's type in Python on every call, which takes longer than the network does.
    """
    return entry(function).compile(tuple(map(numba.typeof, example)))


_METHODS: dict[str, dict[type, Any]] = {}


def _overload(first: Any) -> dict[type, Any]:
    """numba keeps one overload for a method's name, so that one picks among all the games."""
    by_owner: dict[type, Any] = {}

    def select(self: Any, *_: Any) -> Any:
        return by_owner.get(self.instance_class)

    select.__signature__ = inspect.signature(first)  # type: ignore[attr-defined]
    overload_method(BaseNamedTuple, first.__name__, jit_options=INNER_OPTIONS, strict=False)(select)
    return by_owner


def method_of(owner: type, name: str) -> Any:
    """The function behind a `method`."""
    return _METHODS[name][owner]


def method(owner: type) -> Callable[[Function], Function]:
    """Make a function a method of the NamedTuple `owner`, in Python and in compiled code.

    Generic code that calls methods is cached on disk; code that is handed functions is not.
    """

    def attach(function: Function) -> Function:
        def call(self: Any, *arguments: Any) -> Any:
            return entry(function, owner)(self, *arguments)

        if function.__name__ not in _METHODS:
            _METHODS[function.__name__] = _overload(function)
        _METHODS[function.__name__][owner] = function
        setattr(owner, function.__name__, call)
        return jitable(function)

    return attach
