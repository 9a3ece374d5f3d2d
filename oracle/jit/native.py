"""Functions that run compiled even when the play loop around them is interpreted."""

import inspect
from functools import wraps
from typing import Any

from numba.extending import overload

from oracle.jit.compiler import INNER_OPTIONS, Function, bound


def native(function: Function) -> Function:
    """Python calls the compiled function, whose argument types the first call fixes. Compiled code inlines it."""
    compiled: Any = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = bound(function, *arguments)
        return compiled(*arguments)

    def select(*_: Any) -> Any:
        return function

    select.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    overload(call, jit_options=INNER_OPTIONS, strict=False)(select)
    return call  # type: ignore[return-value]
